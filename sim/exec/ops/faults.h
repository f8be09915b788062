// How handlers report what a kernel did wrong.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/events/fault.h"
#include "sim/exec/executor.h"
#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

using events::FaultKind;

// The kernel goes on.
void report_fault(Warp& warp, SiteId site, LaneMask lanes, FaultKind kind, std::string message);

// The launch stops, as it would on a GPU.
[[noreturn]] void trap(Warp& warp, SiteId site, LaneMask lanes, FaultKind kind, std::string message,
                       Trap cause);

// Thrown by trap(), and caught by the cluster.
struct Trapped {
  Trap cause;
};

// Faults, merged by kind and site. Each keeps the details of the first in the earliest block.
class FaultLog {
 public:
  void add(SiteId site, events::Fault fault);
  // Leaves `other` empty.
  void absorb(FaultLog& other);
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::vector<events::Fault> faults(const std::vector<events::Site>& sites) const;

 private:
  struct Entry {
    SiteId site;
    events::Fault fault;
  };
  std::vector<Entry> entries_;
};

}  // namespace tilecheck::exec
