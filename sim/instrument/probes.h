// Counting the threads that pass each instruction of a module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/ptx/module.h"

namespace tilecheck::instrument {

std::size_t counters_needed(const ptx::Module& module);

// The counters must outlive the module.
void insert_probes(ptx::Module& module, std::span<std::uint64_t> counters);

struct Passes {
  std::uint64_t reached = 0;
  // For a conditional branch, exit or access: the threads for which its guard held.
  std::optional<std::uint64_t> taken{};
};

// For each function of a module without probes, and each of its instructions.
std::vector<std::vector<Passes>> read_probes(const ptx::Module& module,
                                             std::span<const std::uint64_t> counters);

}  // namespace tilecheck::instrument
