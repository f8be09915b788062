// What L2 held of each tensor, and why what it did not hold was missing. Amounts are in bytes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/memory/profiler.h"
#include "sim/memory/tensor_map.h"

namespace tilecheck::traces {

using memory::TensorId;

// A reuse distance is the room in L2 that other lines took between two uses of a line, copies in
// the other partition included. Bins grow in quarter octaves, and one of them ends at L2's size.
struct DistanceBins {
  static constexpr int count = 57;
  static constexpr int ending_at_l2 = 32;

  std::uint64_t l2_bytes = 0;

  [[nodiscard]] std::uint64_t end_of(int bin) const;
};

struct Presence {
  std::uint64_t resident = 0;
  std::uint64_t dirty = 0;   // of those
  std::uint64_t copies = 0;  // and again, in the other partition
};

// One tensor in one launch.
struct TensorUse {
  TensorId tensor = 0;
  std::uint64_t distinct_read = 0;  // in whole sectors, and not written by the launch before
  std::uint64_t distinct_written = 0;
  std::uint64_t hits = 0;  // asked of L2 by reads and atomics, and found in either partition
  // What was read from DRAM, by cause.
  std::uint64_t first_touch = 0;
  std::uint64_t capacity = 0;  // a fully associative LRU cache of L2's size would miss too
  std::uint64_t conflict = 0;  // it would not
  std::uint64_t partial_writes = 0;
  std::uint64_t dram_written = 0;
  Presence found;  // when the launch began
  Presence left;
  std::map<TensorId, std::uint64_t> evicted_by;             // in whole lines
  std::map<TensorId, std::uint64_t> read_again_after;       // from DRAM, by who had evicted it
  std::array<std::uint64_t, DistanceBins::count> reuses{};  // the last bin has no end

  [[nodiscard]] std::uint64_t dram_read() const {
    return first_touch + capacity + conflict + partial_writes;
  }
  // The DRAM reads with a fully associative LRU cache whose size is the end of this bin.
  [[nodiscard]] std::uint64_t misses_up_to(int bin) const;
};

// What was asked of L2 in each part of a tensor.
struct Activity {
  static constexpr std::size_t parts = 48;

  std::array<std::uint64_t, parts> requested{};
  std::array<std::uint64_t, parts> from_dram{};
};

struct Sample {
  double time = 0;                        // as a fraction of its launch
  std::map<TensorId, Presence> presence;  // estimated, except at a launch's ends
  std::map<TensorId, Activity> activity;  // since the sample before
};

struct LaunchResidency {
  std::uint64_t number = 0;  // in its process
  std::string kernel;
  double start_ns = 0;  // as if the launches that were studied ran back to back
  double duration_ns = 0;
  std::vector<TensorUse> tensors{};  // those that move the most through DRAM first
  std::vector<Sample> samples{};     // from its start to its end
  std::vector<memory::Share> lines{};
};

// Of one process.
struct Residency {
  std::string program;
  std::string device;
  DistanceBins bins;
  std::map<TensorId, memory::TensorMap::Tensor> tensors{};  // all that the launches mention
  std::vector<LaunchResidency> launches{};
  std::uint64_t launches_left_out = 0;

  [[nodiscard]] const std::string& name_of(TensorId id) const { return tensors.at(id).name; }
};

}  // namespace tilecheck::traces
