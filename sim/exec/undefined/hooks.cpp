#include "sim/exec/undefined/hooks.h"

#include <algorithm>
#include <ranges>

#include "sim/exec/decode/program.h"
#include "sim/exec/instructions/calls.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/tensor_box.h"
#include "sim/exec/undefined/places.h"

namespace tilecheck::exec::undefined {
namespace {

Place locate(const Warp& warp, const Bytes& bytes) {
  return place_of(warp, bytes.space, bytes.lane, bytes.address, bytes.count);
}

bool is_defined(const Place& place, std::uint64_t bytes) {
  return !place || place.shadow->all_defined() || place.shadow->is_defined(place.offset, bytes);
}

// The shared memory of a box.
class Tile {
 public:
  Tile(const Warp& warp, const Box& box, const Target& tile)
      : box_(box),
        address_(tile.address),
        start_(place_of(warp, AddressSpace::cluster_shared, 0, tile.address, box.tile_bytes())) {}

  [[nodiscard]] bool is_defined() const { return undefined::is_defined(start_, box_.tile_bytes()); }

  void define() const {
    if (!start_ || start_.shadow->all_defined()) return;
    if (box_.bytes() == box_.tile_bytes())
      return start_.shadow->define(start_.offset, box_.bytes());
    for (std::uint32_t row = 0; row < box_.rows; ++row) {
      for_each_piece(row * box_.pitch, box_.row_bytes,
                     [](const Place& piece, std::uint32_t /*at*/, std::uint32_t bytes) {
                       piece.shadow->define(piece.offset, bytes);
                     });
    }
  }

  // Calls visit(place, offset in the row, bytes) for the pieces that the swizzle makes of a row.
  template <class Visit>
  void for_each_piece(std::uint32_t first, std::uint32_t bytes, Visit visit) const {
    const std::uint32_t step = box_.swizzle == 0 ? bytes : chunk_bytes;
    for (std::uint32_t at = 0; at < bytes; at += step) {
      visit(start_ + (box_.swizzled(address_ + first + at) - address_), at,
            std::min(step, bytes - at));
    }
  }

 private:
  const Box& box_;
  std::uint32_t address_;
  Place start_;
};

// Calls visit(place in global memory, unswizzled offset in the tile, bytes) for each row that is
// inside its tensor, unless `skips_defined` and its whole allocation is defined.
template <class Visit>
void for_each_row(const Warp& warp, const Box& box, bool skips_defined, Visit visit) {
  for (const RowRun& run : box.inside) {
    const Place first = place_of(warp, AddressSpace::global, 0, run.address,
                                 (run.rows - 1) * run.stride + run.bytes);
    if (!first || (skips_defined && first.shadow->all_defined())) continue;
    for (std::uint32_t row = 0; row < run.rows; ++row) {
      visit(first + row * run.stride, (run.first_row + row) * box.pitch + box.skipped_bytes,
            run.bytes);
    }
  }
}

void copy_between_frames(const Warp& warp, unsigned lane, SiteId site, std::uint32_t to_frame,
                         const std::vector<Parameter>& to, std::uint32_t from_frame,
                         const std::vector<Parameter>& from) {
  for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    const std::uint32_t bytes = std::min(to[i].bytes, from[i].bytes);
    track_copy(warp, site, {AddressSpace::local, lane, to_frame + to[i].offset, bytes},
               {AddressSpace::local, lane, from_frame + from[i].offset, bytes});
  }
}

const CallSite& site_of(const CallRecord& call) {
  return *static_cast<const CallSite*>(call.call->info->details.get());
}

std::size_t index_of_callee(const Warp& warp, const CallRecord& call) {
  return call.callee - warp.block->launch.program.routines.data();
}

}  // namespace

void track_write(const Warp& warp, const Bytes& bytes) {
  if (const Place place = locate(warp, bytes)) place.shadow->define(place.offset, bytes.count);
}

void track_fresh(const Warp& warp, const Bytes& bytes) {
  if (!warp.block->shadow->tracker.follows_unwritten()) return track_write(warp, bytes);
  if (const Place place = locate(warp, bytes)) {
    place.shadow->undefine({place.offset, bytes.count, ShadowBytes::never_written});
  }
}

void track_print(const Step& step, const Bytes& bytes) {
  const Shadow shadow =
      Accessor{step.warp, step.op.site}.read(locate(step.warp, bytes), bytes.count);
  // What is printed steers nothing, so it is no reason to compute a skipped product.
  if (shadow && shadow.tag.grade() != Grade::skipped) {
    report_use(step.warp, step.op.site, Use::printed, lane_bit(bytes.lane), shadow.tag);
  }
}

void track_copy(const Warp& warp, SiteId site, const Bytes& to, const Bytes& from,
                unsigned element_bytes) {
  const Accessor accessor{warp, site};
  if (element_bytes == 0) {
    accessor.copy(locate(warp, to), locate(warp, from), to.count);
  } else {
    accessor.reduce(locate(warp, to), locate(warp, from), to.count, element_bytes);
  }
}

void track_thread_copy(const Step& step, std::uint32_t bytes) {
  const Warp& warp = step.warp;
  const auto* targets = step.in<std::uint64_t>(0);
  const auto* sources = step.in<std::uint64_t>(1);
  if (!warp.block->shadow->shared.all_defined()) {
    for_each_range(warp, AddressSpace::shared, targets, {}, step.lanes, bytes,
                   [](ShadowBytes& shadow, std::uint64_t offset, std::uint64_t count) {
                     shadow.define(offset, count);
                     return true;
                   });
  }
  // Lanes that read less are rare, and are taken one by one.
  const std::uint32_t* sizes = step.in<std::uint32_t>(2);
  LaneMask left = 0;
  for_each_lane(step.lanes, [&](unsigned lane) {
    if (sizes[lane] != bytes) left |= lane_bit(lane);
  });
  if (!for_each_range(warp, AddressSpace::global, sources, {}, step.lanes & ~left, bytes,
                      [](const ShadowBytes& shadow, std::uint64_t offset, std::uint64_t count) {
                        return shadow.all_defined() || shadow.is_defined(offset, count);
                      })) {
    left = step.lanes;
  }
  for_each_lane(left, [&](unsigned lane) {
    const std::uint32_t size = std::min(sizes[lane], bytes);
    if (size == 0) return;
    track_copy(warp, step.op.site, {AddressSpace::shared, lane, targets[lane], size},
               {AddressSpace::global, lane, sources[lane], size});
  });
}

void track_box_load(const Warp& warp, SiteId site, const Box& box, const Target& tile) {
  const Tile target(warp, box, tile);
  target.define();
  const Accessor accessor{warp, site};
  for_each_row(warp, box, true, [&](const Place& row, std::uint32_t first, std::uint32_t bytes) {
    if (is_defined(row, bytes)) return;
    target.for_each_piece(first, bytes,
                          [&](const Place& piece, std::uint32_t at, std::uint32_t count) {
                            accessor.copy(piece, row + at, count);
                          });
  });
}

void track_box_store(const Warp& warp, SiteId site, const Box& box, const Target& tile,
                     unsigned element_bytes) {
  const Tile source(warp, box, tile);
  const bool is_defined = source.is_defined();
  const Accessor accessor{warp, site};
  const auto store = [&](const Place& to, const Place& from, std::uint32_t bytes) {
    element_bytes == 0 ? accessor.copy(to, from, bytes)
                       : accessor.reduce(to, from, bytes, element_bytes);
  };
  for_each_row(warp, box, is_defined,
               [&](const Place& row, std::uint32_t first, std::uint32_t bytes) {
                 if (is_defined) return store(row, {}, bytes);
                 source.for_each_piece(
                     first, bytes, [&](const Place& piece, std::uint32_t at, std::uint32_t count) {
                       store(row + at, piece, count);
                     });
               });
}

void track_call(const Warp& warp, unsigned lane, const CallRecord& call, std::uint32_t frame) {
  BlockShadow& block = *warp.block->shadow;
  WarpShadow& shadow = shadow_of(warp);
  const std::size_t callee = index_of_callee(warp, call);
  if (!call.saved_registers.empty()) {
    shadow.saved.resize(warp_size);
    for (const Slot slot : block.plan.routines[callee].registers) {
      shadow.saved[lane].push_back(shadow.registers[slot].at(lane));
    }
  }
  block.enter_routine(warp, lane_bit(lane), callee);
  copy_between_frames(warp, lane, call.call->site, frame, call.callee->frame.parameters,
                      call.caller_frame, site_of(call).arguments);
}

void track_return(const Warp& warp, unsigned lane, const CallRecord& call, std::uint32_t frame) {
  copy_between_frames(warp, lane, call.call->site, call.caller_frame, site_of(call).results, frame,
                      call.callee->frame.returns);
  if (call.saved_registers.empty()) return;
  WarpShadow& shadow = shadow_of(warp);
  const Plan::RoutinePart& callee = warp.block->shadow->plan.routines[index_of_callee(warp, call)];
  for (const Slot slot : std::views::reverse(callee.registers)) {
    shadow.registers.write(slot, lane_bit(lane), shadow.saved[lane].back());
    shadow.saved[lane].pop_back();
  }
}

}  // namespace tilecheck::exec::undefined
