// What the model counts, in sectors unless the name says otherwise.
#pragma once

#include <cstdint>

namespace tilecheck::memory {

struct Counters {
  std::uint64_t global_loads = 0;  // asked of L1
  std::uint64_t l2_reads = 0;      // from the SMs; atomics are neither reads nor writes
  std::uint64_t l2_writes = 0;
  std::uint64_t l2_lookups = 0;
  std::uint64_t l2_hits = 0;
  std::uint64_t fabric = 0;
  std::uint64_t dram_reads = 0;
  std::uint64_t dram_writes = 0;
  std::uint64_t shared_load_conflicts = 0;
  std::uint64_t sm_cycles = 0;  // that one SM would need for it, in L1 or in its pipes

  Counters& operator+=(const Counters& other) {
    global_loads += other.global_loads;
    l2_reads += other.l2_reads;
    l2_writes += other.l2_writes;
    l2_lookups += other.l2_lookups;
    l2_hits += other.l2_hits;
    fabric += other.fabric;
    dram_reads += other.dram_reads;
    dram_writes += other.dram_writes;
    shared_load_conflicts += other.shared_load_conflicts;
    sm_cycles += other.sm_cycles;
    return *this;
  }
  bool operator==(const Counters&) const = default;
};

}  // namespace tilecheck::memory
