#include "sim/exec/undefined/memory_states.h"

#include <algorithm>

#include "sim/events/tensors.h"

namespace tilecheck::exec::undefined {
namespace {

using Run = ShadowBytes::Run;

struct Range {
  ShadowBytes* shadow = nullptr;
  std::uint64_t base = 0;  // of the allocation
  std::uint64_t offset = 0;

  explicit operator bool() const { return shadow != nullptr; }
};

Range range_at(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  const Region* region = memory.nearest(address);
  if (region == nullptr || bytes == 0 || region->at(address, bytes) == nullptr) return {};
  return {region->shadow.get(), region->base, address - region->base};
}

// Calls visit(run) for the runs with a tag, which have global addresses.
template <class Visit>
void for_each_tagged(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes,
                     Visit visit) {
  const Range range = range_at(memory, address, bytes);
  if (!range || range.shadow->all_defined()) return;
  const std::uint64_t end = range.offset + bytes;
  for (std::uint64_t at = range.offset; (at = range.shadow->skip_untagged(at, end)) < end;) {
    const std::uint64_t stop = std::min(end, round_up(at + 1, ShadowBytes::chunk_bytes));
    range.shadow->for_each_undefined(at, stop - at, [&](const Run& run) {
      if (run.each.tag != Tag{}) visit(Run{range.base + run.offset, run.bytes, run.each});
    });
    at = stop;
  }
}

// The bytes of a run that are not padding. The first of them is at `first`.
std::uint64_t bytes_that_matter(const DeviceMemory& memory, const Run& run, std::uint64_t& first) {
  first = run.offset;
  if (!memory.tensors().has_tensors()) return run.bytes;
  std::uint64_t count = 0;
  for (std::uint64_t address = run.offset; address < run.offset + run.bytes; ++address) {
    const events::Tensor* tensor = memory.tensors().tensor_at(address);
    if (tensor != nullptr && tensor->elements_around(address).bytes == 0) continue;
    if (count++ == 0) first = address;
  }
  return count;
}

}  // namespace

void mark_defined(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  if (const Range range = range_at(memory, address, bytes)) {
    range.shadow->define(range.offset, bytes);
  }
}

void mark_unwritten(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  mark_tainted(memory, address, bytes, Tag{});
}

void mark_tainted(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes, Tag tag) {
  if (const Range range = range_at(memory, address, bytes)) {
    range.shadow->undefine({range.offset, bytes, {0xFF, tag}});
  }
}

bool is_defined(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  const Range range = range_at(memory, address, bytes);
  return !range || range.shadow->all_defined() || range.shadow->is_defined(range.offset, bytes);
}

void copy_states(const DeviceMemory& memory, std::uint64_t to, std::uint64_t from,
                 std::uint64_t bytes) {
  if (is_defined(memory, from, bytes)) return mark_defined(memory, to, bytes);
  // In slabs, which bound the list of runs.
  constexpr std::uint64_t slab_bytes = 1 << 20;
  for (std::uint64_t at = 0; at < bytes; at += slab_bytes) {
    SavedStates slab = save_states(memory, from + at, std::min(slab_bytes, bytes - at));
    slab.address += to - from;
    for (Run& run : slab.undefined) run.offset += to - from;
    restore_states(memory, slab);
  }
}

SavedStates save_states(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  SavedStates saved{address, bytes};
  const Range range = range_at(memory, address, bytes);
  if (!range || range.shadow->all_defined()) return saved;
  range.shadow->for_each_undefined(range.offset, bytes, [&](const Run& run) {
    // Whole, a run of unwritten chunks is restored without touching their bits.
    Run* last = saved.undefined.empty() ? nullptr : &saved.undefined.back();
    if (last != nullptr && last->each == run.each &&
        last->offset + last->bytes == range.base + run.offset) {
      last->bytes += run.bytes;
    } else {
      saved.undefined.push_back({range.base + run.offset, run.bytes, run.each});
    }
  });
  return saved;
}

void restore_states(const DeviceMemory& memory, const SavedStates& saved) {
  const Range range = range_at(memory, saved.address, saved.bytes);
  if (!range) return;
  std::uint64_t done = range.offset;
  for (const Run& run : saved.undefined) {
    const std::uint64_t offset = run.offset - range.base;
    range.shadow->define(done, offset - done);
    range.shadow->undefine({offset, run.bytes, run.each});
    done = offset + run.bytes;
  }
  range.shadow->define(done, range.offset + saved.bytes - done);
}

void find_taints(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes,
                 std::vector<Taint>& taints) {
  for_each_tagged(memory, address, bytes, [&](const Run& run) {
    if (!run.each.tag.is_tainted()) return;
    Taint taint{run.each.tag};
    taint.bytes = bytes_that_matter(memory, run, taint.first_address);
    if (taint.bytes == 0) return;
    const auto known = std::ranges::find(taints, taint.tag.origin(),
                                         [](const Taint& other) { return other.tag.origin(); });
    if (known == taints.end()) {
      taints.push_back(taint);
    } else {
      known->bytes += taint.bytes;
    }
  });
}

void forgive_stores(const DeviceMemory& memory, std::uint64_t address, std::uint64_t bytes) {
  for_each_tagged(memory, address, bytes, [&](const Run& run) {
    if (run.each.tag.grade() != Grade::skipped) mark_defined(memory, run.offset, run.bytes);
  });
}

}  // namespace tilecheck::exec::undefined
