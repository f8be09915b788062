// What the model counts, in sectors unless the name says otherwise.
#pragma once

#include <cstdint>

namespace tilecheck::memory {

struct L2Counters {
  std::uint64_t reads = 0;  // from the SMs; atomics are neither reads nor writes
  std::uint64_t writes = 0;
  std::uint64_t lookups = 0;  // a sector that crosses the fabric is looked up on both sides
  std::uint64_t hits = 0;
  std::uint64_t fabric = 0;
  std::uint64_t dram_reads = 0;
  std::uint64_t dram_writes = 0;
};

struct Counters {
  L2Counters l2;
  std::uint64_t global_loads = 0;  // asked of L1
  std::uint64_t shared_load_conflicts = 0;
};

}  // namespace tilecheck::memory
