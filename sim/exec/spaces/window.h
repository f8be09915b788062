// The stretch of memory around an address, found once for a whole warp's access.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/events/access.h"
#include "sim/exec/schedule/block.h"
#include "sim/exec/spaces/address_space.h"
#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::exec {

// Addresses [start, start + bytes), as the instruction spells them. An empty window holds nothing.
struct Window {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::byte* host = nullptr;
  std::uint32_t lane_stride = 0;  // of the host bytes: each lane has its own local memory
  events::Space space = events::Space::global;

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t size) const {
    const std::uint64_t offset = address - start;
    return offset < bytes && size <= bytes - offset;
  }
  [[nodiscard]] std::byte* at(std::uint64_t address, unsigned lane) const {
    return host + (address - start) + std::size_t{lane} * lane_stride;
  }
  [[nodiscard]] Window narrowed(std::uint64_t to_start, std::uint64_t to_bytes) const {
    return {to_start, to_bytes, host + (to_start - start), lane_stride, space};
  }
  // The address as events give it.
  [[nodiscard]] std::uint64_t in_own_space(std::uint64_t address) const {
    return space == events::Space::shared || space == events::Space::local
               ? static_cast<std::uint32_t>(address)
               : address;
  }
};

inline Window shared_memory_of(const Block& block, std::uint64_t generic_base = 0) {
  return {generic_base + block.shared_start, block.shared_bytes, block.shared, 0,
          events::Space::shared};
}

// The part of a whole region's window that its tensors open around an address.
[[gnu::cold]] Window within_bounds(Window whole, const Region& region, std::uint64_t address,
                                   bool writes);

inline Window global_memory_near(const Warp& warp, std::uint64_t address, bool writes) {
  const Region* region = warp.memory->nearest(address);
  if (region == nullptr || region->host == nullptr) return {};
  const bool is_constant = region->kind == RegionKind::constant;
  if (writes && is_constant) return {};
  const Window whole{region->base, region->bytes, region->host, 0,
                     is_constant ? events::Space::constant : events::Space::global};
  return region->bounds == nullptr ? whole : within_bounds(whole, *region, address, writes);
}

// The window that a lane's address is in, or has missed.
Window window_near(const Warp& warp, AddressSpace space, unsigned lane, std::uint64_t address,
                   bool writes);

}  // namespace tilecheck::exec
