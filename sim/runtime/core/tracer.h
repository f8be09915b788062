// Under `profile` and `record`: tells `tilecheck` what this process does to the device.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "sim/events/tensors.h"
#include "sim/stream/channel.h"
#include "sim/stream/launch_recorder.h"

namespace tilecheck::runtime {

struct Function;

class Tracer {
 public:
  using Event = stream::HostEvent::Kind;

  explicit Tracer(std::string folder) : sender_(std::move(folder)) {}

  void note(Event kind, std::uint64_t address, std::uint64_t bytes = 0, std::string name = {}) {
    sender_.on_host_event({kind, address, bytes, std::move(name)});
  }

  // Says what the launch that runs next is of.
  void prepare(const Function& function, const events::PolicyWindow& window);
  // Tells of the names that have changed since the last call.
  void name_tensors(const events::TensorTable& table);
  // The observer of that launch, until close().
  events::LaunchObserver& open(const events::LaunchShape& shape, std::uint64_t number,
                               std::uint64_t stream);
  void close(bool complete);

 private:
  stream::Sender sender_;
  stream::LaunchRecorder recorder_{sender_};
  stream::LaunchRecord next_;
  std::map<std::uint64_t, stream::HostEvent> names_;  // by address
};

}  // namespace tilecheck::runtime
