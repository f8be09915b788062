// What a kernel's machine code does between its accesses, as estimated from its PTX.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tilecheck::events {

// What carries out an instruction. Every instruction also takes an issue slot.
enum class Pipe : std::uint8_t {
  fp32,      // and half precision
  multiply,  // of integers: half of the fp32 pipe
  integer,   // and logic, comparisons and selections
  fp64,
  special,  // special functions, bit counts and most conversions
  shuffle,  // through shared memory's crossbar
  memory,   // and waits; what each does is a step of the stream
  tensor,   // mma, wmma and wgmma
  control,  // branches
};
inline constexpr std::size_t pipe_count = 9;
using PipeCounts = std::array<std::uint32_t, pipe_count>;

// Instructions that can run without waiting for global memory. Its accesses are issued at its end.
struct Stage {
  PipeCounts instructions{};
  PipeCounts chain{};  // those on its longest chain of dependencies
  // One warp's multiply-adds on tensor cores, counted as so many dense ones of 16 bits.
  std::uint32_t tensor_work = 0;
  std::uint32_t matrix_work = 0;          // likewise, of wgmma, which the warp does not wait for
  std::uint32_t matrix_shared_bytes = 0;  // the warp's share of what wgmma reads
  // It is the first consumer of loads: of the stages before it, or of the stretches whose slots
  // are set here.
  bool needs_own_loads = false;
  std::uint32_t needed_slots = 0;

  bool operator==(const Stage&) const = default;
};

// A warp's arithmetic, in operations for each lane. A multiply-add is two.
struct Operations {
  std::uint32_t fp32 = 0;
  std::uint32_t fp64 = 0;
  std::uint32_t tensor = 0;

  bool operator==(const Operations&) const = default;
};

// Code that a warp runs from start to end, and that ptxas may reorder: it has no loop, no long
// branch, and at most one instruction that waits or signals, which is its last.
struct Stretch {
  static constexpr std::uint32_t slots = 32;
  static constexpr std::uint32_t most_stages = 256;

  std::vector<Stage> stages;  // in the order in which they run
  Operations operations;
  std::uint8_t slot = 0;      // names its loads to later stretches
  std::uint8_t unrolled = 1;  // for a loop's whole body, how many turns ptxas merges
  bool spins = false;         // it is a whole loop that only polls

  bool operator==(const Stretch&) const = default;
};

// What becomes of a site's access.
struct SiteUse {
  std::uint8_t stage = 0;  // in its stretch
  // How many accesses of adjacent words it stands for, once ptxas has made one of them. None for
  // the others, and for what machine code does in registers, such as passing an argument.
  std::uint8_t merged = 1;

  bool operator==(const SiteUse&) const = default;
};

struct Code {
  std::vector<Stretch> stretches;
  std::vector<SiteUse> sites;
  bool polls_memory = false;  // a stretch spins on something other than an mbarrier

  bool operator==(const Code&) const = default;
};

}  // namespace tilecheck::events
