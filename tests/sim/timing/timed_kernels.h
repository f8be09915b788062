// Takes a few lines of PTX through the executor and the recorder, to any sink.
#pragma once

#include <memory>
#include <string>

#include "sim/exec/decode/program.h"
#include "sim/exec/executor.h"
#include "sim/ptx/parser.h"
#include "sim/stream/launch_recorder.h"

namespace tilecheck::testing {

// Repeats `body`, and counts in %n.
inline std::string loop(unsigned turns, const std::string& body) {
  return "{ mov.u32 %n, 0; again:\n" + body + "\nadd.u32 %n, %n, %one; setp.lt.u32 %more, %n, " +
         std::to_string(turns) + "; @%more bra again; }\n";
}

inline std::string repeated(unsigned times, const std::string& line) {
  std::string lines;
  for (unsigned i = 0; i < times; ++i) lines += line + '\n';
  return lines;
}

// The body starts with %data pointing to 64 MiB of zeros, %t holding the thread's index in the
// grid, and %s the address of 16 KiB of shared memory. %r0 and %f0 count as used at its end.
inline void record_kernel(const std::string& body, const events::LaunchShape& shape,
                          stream::TraceSink& sink) {
  constexpr std::uint64_t bytes = 64 << 20;
  exec::DeviceMemory memory;
  const std::uint64_t data = memory.allocate(bytes, exec::RegionKind::device);
  exec::Module module(ptx::parse(R"(.version 9.0
      .target sm_90a
      .address_size 64
      .visible .entry kernel(.param .u64 data) {
        .shared .align 128 .b8 buffer[16384];
        .reg .pred %p<4>, %more;
        .reg .b32 %r<8>, %t, %s, %n, %one;
        .reg .f32 %f<8>;
        .reg .b64 %d<4>, %data;
        ld.param.u64 %data, [data];
        mov.u32 %one, %ntid.z;
        mov.u32 %s, buffer;
        mov.u32 %r0, %ctaid.x;
        mov.u32 %r1, %ntid.x;
        mov.u32 %t, %tid.x;
        mad.lo.u32 %t, %r0, %r1, %t;
        cvt.rn.f32.u32 %f0, %t;
      )" + body + R"(
        setp.eq.u32 %p0, %r0, -7;
        setp.eq.and.f32 %p0, %f0, 0fC0E00000, %p0;
        @%p0 trap;
      })"),
                      memory);
  exec::Kernel& kernel = *module.find_kernel("kernel");
  kernel.announce_stretches();
  const stream::KernelRecord record{"kernel", kernel.program().sites, kernel.program().code,
                                    kernel.static_shared_bytes(), 64};
  sink.on_process({});
  sink.on_host_event({stream::HostEvent::Kind::allocation, data, bytes});
  stream::LaunchRecorder recorder(sink);
  recorder.open({.kernel = std::make_shared<stream::KernelRecord>(record), .shape = shape});
  exec::LaunchConfig config;
  config.shape = shape;
  config.parameters = std::as_bytes(std::span(&data, 1));
  config.explicit_cluster = shape.cluster.count() > 1;
  const bool trapped = exec::Executor(memory, 1).run(kernel, config, &recorder).trap.has_value();
  recorder.close(trapped ? stream::LaunchEnd::stopped : stream::LaunchEnd::complete);
}

}  // namespace tilecheck::testing
