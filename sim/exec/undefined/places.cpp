#include "sim/exec/undefined/places.h"

#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec::undefined {
namespace {

using Run = ShadowBytes::Run;

// The most that an instruction moves for one lane, and more than any struct's padding.
constexpr std::uint64_t widest_access = 16;

Area shared_area(const Warp& warp, bool may_be_remote, std::uint64_t address) {
  Cluster& cluster = warp.block->cluster;
  const std::uint32_t rank = static_cast<std::uint32_t>(address) >> shared_rank_shift;
  const Block& owner = may_be_remote && rank < cluster.size() ? cluster.block(rank) : *warp.block;
  if (rank != 0 && rank != owner.rank) return {};
  return {&owner.shadow->shared,
          (address & ~std::uint64_t{shared_offset_mask}) + first_shared_offset, owner.shared_bytes,
          0, Source::shared_memory};
}

}  // namespace

Area area_near(const Warp& warp, AddressSpace space, std::uint64_t address) {
  const bool is_generic = space == AddressSpace::generic;
  if (space == AddressSpace::local || (is_generic && in_window(local_window, address))) {
    const std::uint32_t bytes = warp.block->launch.stack_bytes;
    return {shadow_of(warp).local.get(), address >> 32 << 32, bytes, bytes, Source::local_memory};
  }
  if (is_narrow(space) || (is_generic && in_window(shared_window, address))) {
    return shared_area(warp, space != AddressSpace::shared, address);
  }
  const Region* region = warp.memory->nearest(address);
  if (region == nullptr || region->shadow == nullptr) return {};
  return {region->shadow.get(), region->base, region->bytes};
}

Place place_of(const Warp& warp, AddressSpace space, unsigned lane, std::uint64_t address,
               std::uint64_t bytes) {
  const Area area = area_near(warp, space, address);
  if (!area.holds(address, bytes)) return {};
  return {area.shadow, area.offset_of(address, lane), area.source,
          area.source == Source::global_memory ? address : address - area.start};
}

Tag Accessor::tag_of(const Place& from, const Run& run) const {
  if (run.each.tag != Tag{}) return run.each.tag;
  const bool is_global = from.source == Source::global_memory;
  ValueSource& origin =
      warp.block->shadow->origin(site, from.source, is_global ? from.address - from.offset : 0);
  origin.note_read(from.address + (run.offset - from.offset));
  return origin.tag;
}

Tag Accessor::stored_tag(const Place& to, Tag tag, bool as_struct) const {
  const Grade grade = tag.grade();
  if (to.source != Source::global_memory || !tag.is_tainted() || grade == Grade::skipped)
    return tag;
  if (as_struct && grade == Grade::stray) return {tag.origin(), Grade::unwritten};
  return warp.block->shadow->origin(site, Source::store, tag.origin()).tag;
}

Shadow Accessor::read(const Place& from, unsigned bytes) const {
  Shadow shadow;
  if (!from || from.shadow->is_defined(from.offset, bytes)) return shadow;
  from.shadow->for_each_undefined(from.offset, bytes, [&](const Run& run) {
    const Shadow repeated{run.each.bits * (all_bits / 0xFF), tag_of(from, run)};
    shadow |= repeated.field(0, 8 * run.bytes, 8 * (run.offset - from.offset));
  });
  return shadow;
}

void Accessor::write(const Place& to, unsigned bytes, Shadow shadow, bool as_struct) const {
  if (!to) return;
  if (!shadow) return to.shadow->define(to.offset, bytes);
  shadow.tag = stored_tag(to, shadow.tag, as_struct);
  for (unsigned first = 0; first < bytes;) {
    const Shadow each = shadow.field(8 * first, 8);
    unsigned end = first + 1;
    while (end < bytes && shadow.field(8 * end, 8) == each) ++end;
    if (each) {
      to.shadow->undefine({to.offset + first, end - first, each});
    } else {
      to.shadow->define(to.offset + first, end - first);
    }
    first = end;
  }
}

void Accessor::copy(const Place& to, const Place& from, std::uint64_t bytes) const {
  if (!to) return;
  to.shadow->define(to.offset, bytes);
  if (!from || from.shadow->all_defined()) return;
  from.shadow->for_each_undefined(from.offset, bytes, [&](const Run& run) {
    const Tag tag = stored_tag(to, tag_of(from, run), run.bytes < std::min(bytes, widest_access));
    to.shadow->undefine({to.offset + (run.offset - from.offset), run.bytes, {run.each.bits, tag}});
  });
}

void Accessor::reduce(const Place& to, const Place& from, std::uint64_t bytes,
                      unsigned element_bytes) const {
  const auto is_defined = [&](const Place& place) {
    return !place || place.shadow->is_defined(place.offset, bytes);
  };
  if (!to || (is_defined(to) && is_defined(from))) return;
  for (std::uint64_t at = 0; at + element_bytes <= bytes; at += element_bytes) {
    Shadow sum = read(to + at, element_bytes);
    sum |= read(from + at, element_bytes);
    write(to + at, element_bytes, sum.spread());
  }
}

}  // namespace tilecheck::exec::undefined
