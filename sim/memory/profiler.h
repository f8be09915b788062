// Predicts the memory traffic of the launches in a trace.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/counters.h"
#include "sim/memory/hierarchy.h"
#include "sim/memory/ledger.h"
#include "sim/memory/watcher.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// The part of a launch that one tensor, or one source line, accounts for.
struct Share {
  std::string name;
  std::vector<events::SourceLine> lines{};  // the one that it names; then its caller in the kernel
  Counters counters{};
  double time = 0;  // as a fraction of the launch's
};

// One for the life of a process, told of everything in the order in which it happens.
class Profiler final : public stream::TraceSink {
 public:
  Profiler(const devices::Profile& device, CacheControl cache_control);
  ~Profiler() override;

  void on_host_event(const stream::HostEvent& event) override;
  void begin_launch(const stream::LaunchRecord& launch) override;
  // It leaves the stream as it is.
  void add_block(stream::BlockStream& stream) override;
  void end_launch(stream::LaunchEnd end) override;

  // These are of the launch that ended last. Metrics go by Nsight Compute's names. Shares add up to
  // the launch, and those that take the most time come first.
  [[nodiscard]] std::map<std::string, double> metrics() const;
  [[nodiscard]] std::vector<Share> by_tensor() const;
  [[nodiscard]] std::vector<Share> by_line() const;

  // For watchers.
  void set_watcher(Watcher* watcher);
  [[nodiscard]] Hierarchy& hierarchy();
  [[nodiscard]] const TensorMap& tensors() const;
  [[nodiscard]] const Accounts& accounts() const;
  [[nodiscard]] Cycles now() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::memory
