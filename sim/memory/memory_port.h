// Sends the warps' accesses through the caches, counts what they cause, and says when they end.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/hierarchy.h"
#include "sim/memory/ledger.h"
#include "sim/memory/requests.h"
#include "sim/memory/watcher.h"

namespace tilecheck::memory {

// A unit that serves its requests in the order in which they come.
struct Queue {
  Cycles busy_until = 0;

  // Returns when the request is done.
  Cycles serve(Cycles arrival, Cycles duration) {
    return busy_until = std::max(busy_until, arrival) + duration;
  }
};

// Each SM's L1 is a queue, and so are all of L2 and all of DRAM.
class MemoryPort final : public L2Listener {
 public:
  struct Times {
    Cycles issued = 0;  // the warp can go on
    Cycles done = 0;
    std::size_t lines = 0;
  };

  MemoryPort(const devices::Profile& device, Hierarchy& hierarchy, Ledger& ledger);

  void set_watcher(Watcher* watcher) { watcher_ = watcher; }
  void begin_launch();

  Times access(std::uint32_t sm, const stream::BlockStream& block, const stream::Step& step,
               LocalPlace local, Cycles now);
  Cycles access_shared(std::uint32_t sm, const stream::Pattern& pattern, SharedPasses passes,
                       Cycles now) {
    Counters& counters = ledger_.on_chip(pattern.site);
    counters.sm_cycles += passes.passes;
    if (pattern.mode.kind == events::AccessKind::load) {
      counters.shared_load_conflicts += passes.conflicts;
    }
    return l1_[sm].serve(now, passes.passes);
  }

  // How long the busiest kind of unit would take over this, with all SMs at work.
  [[nodiscard]] Cycles demand_of(const Counters& counters) const;

  void on_write_back(Writer writer, unsigned sectors, unsigned completed) override {
    ledger_.charge_write_back(writer, sectors, completed);
  }
  void on_eviction(Line line) override {
    if (watcher_ != nullptr) watcher_->on_eviction(line);
  }

 private:
  Hierarchy& hierarchy_;
  Ledger& ledger_;
  Watcher* watcher_ = nullptr;
  // For a sector.
  Cycles link_cycles_;
  Cycles l2_cycles_;
  Cycles dram_cycles_;
  double youngest_delay_;
  std::uint32_t jitter_cycles_;
  std::vector<Queue> l1_;
  std::vector<Queue> links_;  // from each SM to L2
  Queue l2_;
  Queue dram_;
  PseudoRandom random_;
  std::vector<LineRequest> requests_;  // scratch
};

}  // namespace tilecheck::memory
