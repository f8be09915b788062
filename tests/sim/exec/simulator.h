// Runs a few lines of PTX on the executor, with no CUDA runtime.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/exec/executor.h"
#include "sim/ptx/parser.h"

namespace tilecheck::testing {

// The kernel's body starts with %data pointing to `words()`, %t holding the thread's index in the
// grid, and %mine pointing to that thread's word. It has %p<8>, %r<16> and %d<8>.
class Simulator {
 public:
  explicit Simulator(std::size_t word_count = 64, unsigned host_threads = 1,
                     bool keeps_shadows = false)
      : executor_(memory, host_threads), word_count_(word_count) {
    if (keeps_shadows) memory.keep_shadows();
    data_ = memory.allocate(word_count * 4, exec::RegionKind::device);
    config.shape.block = {32};
    config.shape.sm_count = 4;
    config.shape.blocks_per_sm = 2;
    config.parameters = std::as_bytes(std::span(&data_, 1));
  }

  exec::LaunchResult run(const std::string& body, const std::string& declarations = "") {
    exec::Module module(
        ptx::parse(".version 9.0\n.target " + target + "\n.address_size 64\n" + declarations + R"(
      .visible .entry kernel(.param .u64 data) {
        .reg .pred %p<8>;
        .reg .b32 %r<16>, %t;
        .reg .b64 %d<8>, %data, %mine;
        ld.param.u64 %data, [data];
        mov.u32 %r0, %ctaid.x;
        mov.u32 %r1, %ntid.x;
        mov.u32 %t, %tid.x;
        mad.lo.u32 %t, %r0, %r1, %t;
        mad.wide.u32 %mine, %t, 4, %data;
      )" + body + "\n}"),
        memory);
    return executor_.run(*module.find_kernel("kernel"), config, observer);
  }

  [[nodiscard]] std::uint64_t data() const { return data_; }
  [[nodiscard]] std::vector<std::uint32_t> words() const {
    const auto* first = reinterpret_cast<const std::uint32_t*>(memory.translate(data_, 0));
    return {first, first + word_count_};
  }

  std::string target = "sm_90a";
  exec::DeviceMemory memory;
  exec::LaunchConfig config;
  events::LaunchObserver* observer = nullptr;

 private:
  exec::Executor executor_;
  std::size_t word_count_;
  std::uint64_t data_ = 0;
};

}  // namespace tilecheck::testing
