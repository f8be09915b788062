// What the fast paths of loads and stores share, whatever their type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/window.h"

namespace tilecheck::exec {

// These give the host's bytes, or null unless all of them may be accessed.

inline std::byte* find_bytes(const Warp& warp, std::uint32_t shared_address, std::uint32_t bytes,
                             bool /*writes*/) {
  const Block& block = *warp.block;
  const std::uint64_t offset = shared_address - block.shared_start;
  return offset + bytes <= block.shared_bytes ? block.shared + offset : nullptr;
}

std::byte* find_bounded_bytes(const Warp& warp, std::uint64_t address, std::uint32_t bytes,
                              bool writes);

inline std::byte* find_bytes(const Warp& warp, std::uint64_t address, std::uint32_t bytes,
                             bool writes) {
  const Region* region = warp.memory->nearest(address);
  if (region == nullptr || (writes && region->kind == RegionKind::constant)) return nullptr;
  return region->bounds == nullptr ? region->at(address, bytes)
                                   : find_bounded_bytes(warp, address, bytes, writes);
}

// Tells the observer of the access that the step's AccessRequest describes, made by all lanes.
void emit_whole(const Step& step, std::uint64_t first, std::int64_t stride,
                const std::uint64_t* scattered, const events::StoredData* stored);
// The same for a load, and goes on to the next op.
const Op* emit_load(const Op* op, Warp& warp, std::byte* registers, std::uint64_t first,
                    std::int64_t stride);

// A store's registers, as the bytes that each lane writes. The address is its first operand.
class StoredRegisters final : public events::StoredData {
 public:
  StoredRegisters(const Step& step, unsigned count) : step_(step), count_(count) {}

  [[nodiscard]] bool changes_memory(unsigned lane) const override;
  [[nodiscard]] bool is_same_in(unsigned lane, unsigned other_lane) const override {
    return bytes_in(lane) == bytes_in(other_lane);
  }

 private:
  [[nodiscard]] std::array<std::byte, 16> bytes_in(unsigned lane) const;

  const Step& step_;
  unsigned count_;
};

}  // namespace tilecheck::exec
