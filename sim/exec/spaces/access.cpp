#include "sim/exec/spaces/access.h"

#include <fmt/core.h>

#include <string>

#include "sim/events/stray_index.h"
#include "sim/events/tensors.h"
#include "sim/exec/decode/program.h"
#include "sim/exec/decode/special_registers.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/spaces/window.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;

// A GPU maps memory in pages this large, so it does not notice an access that misses by less.
constexpr std::uint64_t device_page_bytes = 2 << 20;

bool writes(const AccessRequest& request) {
  return request.mode.kind != AccessKind::load && request.mode.kind != AccessKind::prefetch;
}

AddressSpace space_of(AddressSpace space, std::uint64_t address) {
  if (space != AddressSpace::generic) return space;
  if (in_window(shared_window, address)) return AddressSpace::cluster_shared;
  return in_window(local_window, address) ? AddressSpace::local : AddressSpace::global;
}

std::uint32_t rank_in(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) >> shared_rank_shift;
}

Block& owner_of(const Warp& warp, AddressSpace space, std::uint64_t address) {
  Cluster& cluster = warp.block->cluster;
  const bool is_remote = space == AddressSpace::cluster_shared && rank_in(address) < cluster.size();
  return is_remote ? cluster.block(rank_in(address)) : *warp.block;
}

std::string describe_access(const AccessRequest& request) {
  constexpr const char* verbs[] = {"load", "store", "atomic", "reduction", "prefetch"};
  return fmt::format("{}-byte {}", request.bytes, verbs[static_cast<int>(request.mode.kind)]);
}

std::string describe_place(const Warp& warp, const Window& window, std::uint64_t address) {
  const auto offset = static_cast<std::int32_t>(address - window.start);
  if (window.space == events::Space::shared) {
    return fmt::format("at offset {} of {} bytes of shared memory", offset, window.bytes);
  }
  if (window.space == events::Space::local) {
    return fmt::format("at offset {} of {} bytes of local memory", offset, window.bytes);
  }
  return warp.memory->describe(address);
}

std::string describe_miss(const Warp& warp, const Window& window, std::uint64_t address,
                          std::uint32_t bytes) {
  if (window.space != events::Space::shared && window.space != events::Space::local) {
    return warp.memory->describe_miss(address, bytes);
  }
  const std::int64_t offset = static_cast<std::int32_t>(address - window.start);
  return describe_place(warp, window, address) +
         events::diagnose_index({{0, window.bytes}}, offset, bytes);
}

// Reports why these lanes, of which the first is at `address`, cannot make their access.
[[gnu::cold]] void refuse(Warp& warp, const AccessRequest& request, LaneMask lanes,
                          std::uint64_t address) {
  const Window window =
      window_near(warp, request.space, first_lane(lanes), address, writes(request));
  if (address % request.alignment != 0) {
    trap(warp, request.site, lanes, FaultKind::misaligned,
         fmt::format("{} {} is not aligned to {} bytes", describe_access(request),
                     describe_place(warp, window, address), request.alignment),
         Trap::misaligned_address);
  }
  const Region* region =
      window.space == events::Space::shared || window.space == events::Space::local
          ? nullptr
          : warp.memory->nearest(address);
  const bool is_constant = region != nullptr && region->kind == RegionKind::constant &&
                           writes(request) && region->at(address, request.bytes) != nullptr;
  const bool was_freed = region != nullptr && region->host == nullptr;
  // The rest of its last unit of allocation, and what the system keeps before it, are mapped.
  const bool is_mapped =
      window.space == events::Space::shared
          ? address + request.bytes - 1 - window.start + first_shared_offset <
                first_shared_offset + round_up(window.bytes, 128)
          : region != nullptr && region->distance_to(address) < device_page_bytes;
  warp.block->cluster.output().faults.add(
      request.site, {.kind = was_freed ? FaultKind::use_after_free : FaultKind::out_of_bounds,
                     .message = describe_access(request) + " " +
                                describe_miss(warp, window, address, request.bytes),
                     .site = {},
                     .block = warp.block->id,
                     .warp = warp.index,
                     .lanes = lanes,
                     .place = region != nullptr ? warp.memory->place_of(address) : std::nullopt});
  if (!is_mapped || is_constant) throw Trapped{Trap::illegal_address};
}

bool admits(const Window& window, const AccessRequest& request, std::uint64_t address) {
  return window.holds(address, request.bytes) && (address & (request.alignment - 1)) == 0;
}

}  // namespace

Window within_bounds(Window whole, const Region& region, std::uint64_t address, bool writes) {
  const events::ByteRange open = region.bounds->reach(address, writes);
  return open.bytes != 0 ? whole.narrowed(open.base, open.bytes) : Window{};
}

Window window_near(const Warp& warp, AddressSpace space, unsigned lane, std::uint64_t address,
                   bool writes) {
  const std::uint64_t generic_base = space == AddressSpace::generic ? address >> 32 << 32 : 0;
  switch (const AddressSpace actual = space_of(space, address)) {
    case AddressSpace::shared:
    case AddressSpace::cluster_shared: {
      Window window = shared_memory_of(owner_of(warp, actual, address), generic_base);
      // The block's own memory also answers without its rank.
      if (rank_in(address) == 0) window.start = generic_base + first_shared_offset;
      if ((address & shared_offset_mask) < first_shared_offset &&
          warp.block->launch.program.uses_group_scratch) {
        constexpr std::uint32_t before = first_shared_offset - group_scratch_offset;
        return {window.start - before, group_scratch_bytes, window.host - before, 0, window.space};
      }
      return window;
    }
    case AddressSpace::local:
      return {generic_base, warp.stack_top[lane], warp.stacks, warp.block->launch.stack_bytes,
              events::Space::local};
    default:
      return global_memory_near(warp, address, writes);
  }
}

Target resolve(Warp& warp, const AccessRequest& request, unsigned lane, std::uint64_t address) {
  const Window window = window_near(warp, request.space, lane, address, writes(request));
  if (!admits(window, request, address)) {
    refuse(warp, request, lane_bit(lane), address);
    return {};
  }
  Target target{window.at(address, lane), window.space, window.in_own_space(address)};
  if (window.space == events::Space::shared) {
    target.owner = &owner_of(warp, space_of(request.space, address), address);
    target.address = target.owner->rank << shared_rank_shift | (address & shared_offset_mask);
  }
  return target;
}

LaneMask resolve_lanes(Warp& warp, const AccessRequest& request, LaneMask lanes,
                       const std::uint64_t* addresses, Lanes<std::byte*>& hosts,
                       const events::StoredData* stored) {
  LaneMask admitted = 0;
  LaneMask refused = 0;
  // One pass for each window that the lanes are in: nearly always one.
  while (lanes != 0) {
    const unsigned leader = first_lane(lanes);
    const Window window =
        window_near(warp, request.space, leader, addresses[leader], writes(request));
    if (!admits(window, request, addresses[leader])) {
      refused |= lane_bit(leader);
      lanes &= ~lane_bit(leader);
      continue;
    }
    const std::uint64_t last_offset = window.bytes - request.bytes;
    const std::uint64_t misalignment = request.alignment - 1;
    LaneMask inside = lanes;
    for_each_lane(lanes, [&](unsigned lane) {
      const std::uint64_t address = addresses[lane];
      if (address - window.start <= last_offset && (address & misalignment) == 0) [[likely]] {
        hosts[lane] = window.at(address, lane);
      } else {
        inside &= ~lane_bit(lane);
      }
    });
    if (warp.observer != nullptr)
      emit_access(warp, request, window.space, inside, addresses, stored);
    admitted |= inside;
    lanes &= ~inside;
  }
  if (refused != 0) refuse(warp, request, refused, addresses[first_lane(refused)]);
  return admitted;
}

Lanes<std::uint64_t> addresses_of(const Step& step, unsigned operand, AddressSpace space,
                                  std::int64_t offset) {
  Lanes<std::uint64_t> addresses;
  const auto add_offset = [&]<class Word>(const Word* bases) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      addresses[lane] = bases[lane] + static_cast<Word>(offset);
    }
  };
  if (is_narrow(space)) {
    add_offset(step.in<std::uint32_t>(operand));
  } else {
    add_offset(step.in<std::uint64_t>(operand));
  }
  return addresses;
}

bool reaches_global(AddressSpace space, LaneMask lanes, const std::uint64_t* addresses) {
  for (; lanes != 0 && !is_narrow(space); lanes &= lanes - 1) {
    if (!is_narrow(space_of(space, addresses[first_lane(lanes)]))) return true;
  }
  return false;
}

void emit_access(const Warp& warp, const AccessRequest& request, events::Space space,
                 LaneMask lanes, const std::uint64_t* addresses, const events::StoredData* stored) {
  Lanes<std::uint64_t> narrowed;
  const bool is_narrow_space = space == events::Space::shared || space == events::Space::local;
  if (is_narrow_space && request.space != AddressSpace::local) {
    const std::uint32_t own_rank =
        request.space == AddressSpace::shared ? warp.block->rank << shared_rank_shift : 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      narrowed[lane] = static_cast<std::uint32_t>(addresses[lane]) | own_rank;
    }
    addresses = narrowed.data();
  }
  events::Access access{request.site, warp.index, lanes, space, request.mode, request.bytes};
  const unsigned leader = first_lane(lanes);
  if (leader + 1 < warp_size && (lanes & lane_bit(leader + 1)) != 0) {
    access.stride = static_cast<std::int64_t>(addresses[leader + 1] - addresses[leader]);
  }
  access.base = addresses[leader] - static_cast<std::uint64_t>(access.stride) * leader;
  std::uint64_t difference = 0;
  for_each_lane(lanes,
                [&](unsigned lane) { difference |= addresses[lane] ^ access.address(lane); });
  if (difference != 0) access.scattered = addresses;
  access.stored = stored;
  warp.observer->on_access(access);
}

}  // namespace tilecheck::exec
