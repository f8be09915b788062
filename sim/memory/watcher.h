// For studies of what L2 holds: follows the untimed replay, and never changes it.
#pragma once

#include <cstdint>

#include "sim/events/access.h"
#include "sim/memory/l2_cache.h"
#include "sim/memory/outcome.h"
#include "sim/memory/tensor_map.h"

namespace tilecheck::memory {

class Watcher : public EvictionListener {
 public:
  struct Request {
    Cycles time = 0;  // since the launch began
    TensorId tensor = 0;
    events::SiteId site = 0;
    events::AccessKind kind = events::AccessKind::load;
    std::uint64_t address = 0;
    SectorMask sectors = 0;
  };

  // One that reached L2. It comes after the evictions and write-backs that it caused.
  virtual void on_request(const Request& request, const Outcome& outcome) = 0;

 protected:
  ~Watcher() = default;
};

}  // namespace tilecheck::memory
