// What one request for a line caused, on its way from an SM to DRAM.
#pragma once

#include <cstdint>

#include "sim/memory/line.h"

namespace tilecheck::memory {

using Cycles = double;

// The counts are of sectors.
struct Outcome {
  Line line{};
  std::uint32_t asked = 0;
  std::uint32_t to_l2 = 0;    // none if L1 served it
  std::uint32_t lookups = 0;  // a sector that crosses the fabric is looked up on both sides
  std::uint32_t hits = 0;
  std::uint32_t fabric = 0;
  std::uint32_t dram_reads = 0;
  // These two are for other lines, which it pushed out. The reads are among those above.
  std::uint32_t dram_writes = 0;
  std::uint32_t completing_reads = 0;  // of the rest of partly written sectors
  bool merged = false;                 // another SM's request served it, so L2 did not see it
  bool far = false;                    // the line's home is in the other partition
  float latency = 0;                   // in cycles, until a load's data is back
};

}  // namespace tilecheck::memory
