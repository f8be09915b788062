// All that a program did to the device, as the models of memory and time need it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/events/code.h"
#include "sim/events/launch.h"
#include "sim/events/policy_window.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::stream {

struct Process {
  std::uint32_t id = 0;
  std::string program;

  bool operator==(const Process&) const = default;
};

struct HostEvent {
  // Traces hold these numbers.
  enum class Kind : std::uint8_t {
    allocation,
    release,
    copy_read,   // a copy within the device is a read and a write
    copy_write,  // and a fill is a write
    upload,      // a copy from the host
    tensor,      // the range now has this name
    persisting_limit,
    persisting_reset,
  };

  Kind kind = Kind::allocation;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::string name{};

  bool operator==(const HostEvent&) const = default;
};

struct KernelRecord {
  std::string name;  // mangled
  std::vector<events::Site> sites;
  events::Code code;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t registers = 0;  // of each thread
};

struct LaunchRecord {
  std::shared_ptr<const KernelRecord> kernel;  // never null; its launches mostly share it
  events::LaunchShape shape;
  std::uint64_t number = 0;  // in its process, from 1
  std::uint64_t stream = 0;
  std::optional<std::uint32_t> carve_out_percent{};  // that the kernel prefers for shared memory
  events::PolicyWindow window{};

  [[nodiscard]] std::uint32_t warps_per_block() const {
    return (shape.block.count() + events::warp_size - 1) / events::warp_size;
  }
};

enum class LaunchEnd : std::uint8_t {
  complete,
  stopped,  // by a trap, or with its process: blocks may be missing or cut short
};

// Whatever consumes a trace: a model, or an encoder. Nothing else comes between the beginning and
// the end of a launch but its blocks.
class TraceSink {
 public:
  virtual ~TraceSink() = default;
  // What follows is this process's, and in its addresses. It may have been named before.
  virtual void on_process(const Process& /*process*/) {}
  virtual void on_host_event(const HostEvent& event) = 0;
  virtual void begin_launch(const LaunchRecord& launch) = 0;
  // In the order of the blocks' ordinals, and by whole clusters. To keep the stream, swap it for a
  // used one, whose storage then serves a later block.
  virtual void add_block(BlockStream& stream) = 0;
  virtual void end_launch(LaunchEnd end) = 0;
};

}  // namespace tilecheck::stream
