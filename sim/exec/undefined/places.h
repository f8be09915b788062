// Finds the shadow behind a kernel's address, and moves shadows to and from it. Addresses that
// fault have none: the access reports them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/exec/ops/step.h"
#include "sim/exec/spaces/address_space.h"
#include "sim/exec/undefined/block_shadow.h"

namespace tilecheck::exec::undefined {

struct Place {
  ShadowBytes* shadow = nullptr;
  std::uint64_t offset = 0;
  Source source = Source::global_memory;
  std::uint64_t address = 0;  // in global memory; elsewhere, the offset that reports give

  explicit operator bool() const { return shadow != nullptr; }
  Place operator+(std::uint64_t bytes) const {
    return {shadow, offset + bytes, source, address + bytes};
  }
};

// Addresses [start, start + bytes) of one allocation, shared memory or thread's stack.
struct Area {
  ShadowBytes* shadow = nullptr;
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint32_t lane_stride = 0;
  Source source = Source::global_memory;

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t size) const {
    return address - start < bytes && size <= bytes - (address - start);
  }
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address, unsigned lane) const {
    return address - start + std::uint64_t{lane} * lane_stride;
  }
};

Area area_near(const Warp& warp, AddressSpace space, std::uint64_t address);
Place place_of(const Warp& warp, AddressSpace space, unsigned lane, std::uint64_t address,
               std::uint64_t bytes);

// The instruction that moves shadows. It becomes the origin of never-written bytes that it reads.
struct Accessor {
  const Warp& warp;
  SiteId site;

  // Up to eight bytes.
  [[nodiscard]] Shadow read(const Place& from, unsigned bytes) const;
  // `as_struct`: these bytes may well be a struct's padding. See Grade.
  void write(const Place& to, unsigned bytes, Shadow shadow, bool as_struct = false) const;
  // Either place may be missing. They must not overlap.
  void copy(const Place& to, const Place& from, std::uint64_t bytes) const;
  // Each element of `to` is computed from itself and from that of `from`.
  void reduce(const Place& to, const Place& from, std::uint64_t bytes,
              unsigned element_bytes) const;

 private:
  [[nodiscard]] Tag stored_tag(const Place& to, Tag tag, bool as_struct) const;
  [[nodiscard]] Tag tag_of(const Place& from, const ShadowBytes::Run& run) const;
};

// Calls visit(shadow, offset, bytes) for the memory that a warp's access covers, with neighbouring
// lanes joined, for as long as it returns true. Returns whether it always did.
template <class Address, class Visit>
bool for_each_range(const Warp& warp, AddressSpace space, const Address* bases, Address offset,
                    LaneMask lanes, std::uint32_t bytes, Visit visit) {
  Area area;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  const auto flush = [&] { return first == end || visit(*area.shadow, first, end - first); };
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = first_lane(lanes);
    const Address address = bases[lane] + offset;
    if (!area.holds(address, bytes)) [[unlikely]] {
      if (!flush()) return false;
      first = end = 0;
      area = area_near(warp, space, address);
      if (!area.holds(address, bytes)) continue;
    }
    const std::uint64_t at = area.offset_of(address, lane);
    if (at - first > end - first) {
      if (!flush()) return false;
      first = end = at;
    }
    end = std::max(end, at + bytes);
  }
  return flush();
}

}  // namespace tilecheck::exec::undefined
