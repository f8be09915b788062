// Instructions that order accesses, or wait for them.
#pragma once

#include <cstdint>

#include "sim/events/access.h"

namespace tilecheck::events {

enum class SyncKind : std::uint8_t {
  warp,         // the lanes have met: bar.warp.sync, or an .aligned matrix instruction
  fence,        // `order` and `scope`
  proxy_fence,  // between the generic and the asynchronous proxy
  exit,         // of the warp's last lanes

  cluster_arrival,     // `order` is release or relaxed
  cluster_completion,  // told to each block of the cluster, by rank
  cluster_wait,        // the lanes have passed it

  // `barrier` is the mbarrier's shared address, and may be another block's.
  mbarrier_init,
  mbarrier_arrival,         // `order` is release or relaxed
  mbarrier_copies_arrival,  // at the issue of cp.async.mbarrier.arrive
  mbarrier_completion,      // of the current phase, after whatever completed it
  mbarrier_wait,            // the lanes have seen the latest complete phase, if there is one

  commit,      // of the lanes' work in `queue`; bulk_group stands for both bulk queues
  group_wait,  // for all but the newest `groups` groups in `queue`

  dependency_wait,     // griddepcontrol.wait
  dependency_trigger,  // griddepcontrol.launch_dependents

  heap_allocation,  // malloc has ordered `bytes` at `address` after all earlier use of them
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
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

}  // namespace tilecheck::events
