// Under `profile` and `record`: tells `tilecheck` what this process does to the device.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "sim/events/observer.h"
#include "sim/events/tensors.h"
#include "sim/stream/trace.h"

namespace tilecheck::runtime {

struct Function;

class Tracer {
 public:
  using Event = stream::HostEvent::Kind;

  explicit Tracer(std::string folder);
  ~Tracer();

  void note(Event kind, std::uint64_t address, std::uint64_t bytes = 0, std::string name = {});

  // Says what the launch that runs next is of.
  void prepare(const Function& function, const events::PolicyWindow& window);
  // Tells of the names that have changed since the last call.
  void name_tensors(const events::TensorTable& table);
  // The observer of that launch, until close().
  events::LaunchObserver& open(const events::LaunchShape& shape, std::uint64_t number,
                               std::uint64_t stream);
  void close(bool complete);

 private:
  struct Output;

  std::unique_ptr<Output> output_;
  stream::LaunchRecord next_;
  std::map<std::uint64_t, stream::HostEvent> names_;  // by address
};

}  // namespace tilecheck::runtime
