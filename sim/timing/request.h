// One line's way from an SM to L2 or DRAM, and back.
#pragma once

#include <cstdint>

#include "sim/events/access.h"
#include "sim/memory/hierarchy.h"
#include "sim/timing/server.h"

namespace tilecheck::timing {

// The caches have already decided where it goes; the modules on that way add its time.
struct Request {
  const memory::Outcome& outcome;
  events::AccessKind kind = events::AccessKind::load;
  std::uint32_t sm = 0;
  memory::SectorMask sectors = 0;
  std::uint32_t partial_sectors = 0;  // of a store
  Ticks sent = 0;
};

// What an SM needs of the rest of the chip.
class Surroundings {
 public:
  // Returns when the reply is back.
  virtual Ticks transport(const Request& request) = 0;
  // The SM has something new to do at that time.
  virtual void wake(Ticks time) = 0;

 protected:
  ~Surroundings() = default;
};

}  // namespace tilecheck::timing
