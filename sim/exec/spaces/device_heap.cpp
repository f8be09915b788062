#include "sim/exec/spaces/device_heap.h"

#include <algorithm>
#include <iterator>

#include "sim/exec/spaces/pages.h"

namespace tilecheck::exec {

std::uint64_t DeviceHeap::allocate(std::uint64_t bytes) {
  const std::uint64_t needed = round_up(std::max<std::uint64_t>(bytes, 1), 16);
  const auto gap = std::ranges::find_if(
      free_, [&](const auto& entry) { return entry.second >= std::max(needed, bytes); });
  if (gap == free_.end()) return 0;
  const auto [address, room] = *gap;
  free_.erase(gap);
  if (room > needed) free_.emplace(address + needed, room - needed);
  used_.emplace(address, needed);
  return address;
}

bool DeviceHeap::release(std::uint64_t address) {
  auto allocation = used_.extract(address);
  if (allocation.empty()) return false;
  const auto gap = free_.insert(std::move(allocation)).position;
  const auto merge_with_next = [this](auto first) {
    const auto next = std::next(first);
    if (next == free_.end() || first->first + first->second != next->first) return;
    first->second += next->second;
    free_.erase(next);
  };
  merge_with_next(gap);
  if (gap != free_.begin()) merge_with_next(std::prev(gap));
  return true;
}

}  // namespace tilecheck::exec
