// Sends the warps' accesses through the caches, counts what they cause, and says when they end.
#pragma once

#include <array>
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
class MemoryPort {
 public:
  struct Times {
    Cycles issued = 0;  // the warp can go on
    Cycles done = 0;
    std::uint32_t lines = 0;
  };

  MemoryPort(const devices::Profile& device, Hierarchy& hierarchy, Ledger& ledger);

  void set_watcher(Watcher* watcher) {
    watcher_ = watcher;
    hierarchy_.l2().set_listener(watcher);
  }
  void begin_launch(std::uint32_t resident_warps);

  // `warp` is among the resident ones.
  Times access(std::uint32_t sm, std::uint32_t warp, const AccessPlan& plan,
               const stream::BlockStream& block, const stream::Step& step, Cycles now);
  // A hint to the host that the access will soon come. Returns for how many lines.
  std::uint32_t prepare(std::uint32_t sm, const AccessPlan& plan, stream::Step step) {
    std::uint32_t lines = 0;
    for_each_line(plan.origin + step.operand, plan.range, [&](const LineRequest& request) {
      hierarchy_.prepare(sm, plan.route, hierarchy_.locate(request));
      ++lines;
    });
    return lines;
  }
  // It leaves the counting to the caller.
  Cycles access_shared(std::uint32_t sm, Cycles passes, Cycles now) {
    return sms_[sm].l1.serve(now, passes);
  }

  // How long the busiest kind of unit would take over this, with all SMs at work.
  [[nodiscard]] Cycles demand_of(const Counters& counters) const;

 private:
  struct Sm {
    Queue l1;
    Queue link;  // to L2
  };

  // Returns when its data is back.
  Cycles request(std::uint32_t sm, const AccessPlan& plan, Route route, const Target& target,
                 Cycles now, Cycles issued);

  Hierarchy& hierarchy_;
  Ledger& ledger_;
  Watcher* watcher_ = nullptr;
  std::array<Cycles, line_sectors + 1> link_cycles_{};  // by a request's sectors
  // For a sector.
  Cycles l2_cycles_;
  Cycles dram_cycles_;
  double youngest_delay_;
  std::uint32_t jitter_cycles_;
  std::uint32_t resident_warps_ = 1;
  double delay_per_warp_ = 0;
  std::vector<Sm> sms_;
  Queue l2_;
  Queue dram_;
  PseudoRandom random_;
  Splitter splitter_;
};

}  // namespace tilecheck::memory
