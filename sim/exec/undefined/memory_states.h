// What the host does to the shadow of global memory. Each call does nothing for a range that is
// not inside one allocation, or if the memory keeps no shadows.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exec/spaces/device_memory.h"
#include "sim/exec/undefined/shadow_bytes.h"

namespace tilecheck::exec::undefined {

void mark_defined(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes);
void mark_unwritten(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes);
void mark_tainted(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes, Tag tag);
// A source that has no shadow is defined.
void copy_states(const DeviceMemory& memory, std::uint64_t to, std::uint64_t from,
                 std::uint64_t bytes);

[[nodiscard]] bool is_defined(const DeviceMemory& memory, std::uint64_t address,
                              std::uint64_t bytes);

// Runs have global addresses for offsets.
struct SavedStates {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::vector<ShadowBytes::Run> undefined{};
};
[[nodiscard]] SavedStates save_states(const DeviceMemory& memory, std::uint64_t address,
                                      std::uint64_t bytes);
void restore_states(const DeviceMemory& memory, const SavedStates& saved);

// The tainted bytes that have one origin.
struct Taint {
  Tag tag;
  std::uint64_t first_address = 0;
  std::uint64_t bytes = 0;
};
// Adds those in a range to `taints`, but for the padding of named tensors.
void find_taints(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes,
                 std::vector<Taint>& taints);
// Defines the bytes in which undefined values were stored. It leaves those that were never written,
// and the results of skipped products.
void forgive_stores(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes);

}  // namespace tilecheck::exec::undefined
