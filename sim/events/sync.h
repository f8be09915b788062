// Instructions that order accesses, or wait for them.
#pragma once

#include <cstdint>

#include "sim/events/access.h"

namespace tilecheck::events {

enum class SyncKind : std::uint8_t {
  warp,         // the lanes have met: bar.warp.sync, or an .aligned matrix instruction
  warpgroup,    // the four warps from `warp` on have met at a wgmma
  fence,        // `order` and `scope`
  proxy_fence,  // between the generic and the asynchronous proxy
  exit,

  cluster_arrival,  // `order` is release or relaxed
  cluster_completion,
  cluster_wait,  // the lanes have passed it

  // `barrier` is the mbarrier's shared address, and may be another block's.
  mbarrier_init,
  mbarrier_arrival,         // `order` is release or relaxed
  mbarrier_copies_arrival,  // at the issue of cp.async.mbarrier.arrive
  mbarrier_completion,      // of the current phase, after whatever completed it
  mbarrier_wait,            // the lanes have seen the latest complete phase, if there is one

  commit,      // of the lanes' work in `queue`
  group_wait,  // for all but the newest `groups` groups in `queue`

  dependency_wait,     // griddepcontrol.wait
  dependency_trigger,  // griddepcontrol.launch_dependents
};

struct Sync {
  SyncKind kind = SyncKind::warp;
  SiteId site = 0;
  std::uint32_t warp = 0;  // in its block
  LaneMask lanes = 0;
  Order order = Order::acquire_release;
  Scope scope = Scope::block;
  std::uint32_t barrier = 0;
  Completion queue = Completion::immediate;
  std::uint32_t groups = 0;
};

}  // namespace tilecheck::events
