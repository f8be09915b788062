#include "sim/memory/tensor_map.h"

#include <algorithm>
#include <iterator>

#include "sim/memory/line.h"

namespace tilecheck::memory {

TensorMap::TensorMap() : tensors_{{"(Nsight Compute)"}, {"(other memory)"}, {"(local memory)"}} {}

void TensorMap::on_host_event(const stream::HostEvent& event) {
  using Kind = stream::HostEvent::Kind;
  if (event.kind == Kind::allocation) {
    ++allocation_count_;
    allocations_[event.address] = add(
        event.name.empty() ? "allocation " + std::to_string(allocation_count_) : event.name, event);
  } else if (event.kind == Kind::release) {
    const auto released = allocations_.extract(event.address);
    if (released.empty()) return;
    const std::uint64_t bytes = std::min(released.mapped().bytes, ~event.address);
    named_.erase(named_.lower_bound(event.address), named_.lower_bound(event.address + bytes));
  } else if (event.kind == Kind::tensor) {
    named_.erase(event.address);
    if (!event.name.empty() && event.bytes != 0) named_[event.address] = add(event.name, event);
  }
}

TensorMap::Range TensorMap::add(std::string name, const stream::HostEvent& event) {
  const auto [entry, is_new] = ids_.try_emplace(name, tensors_.size());
  if (is_new) tensors_.emplace_back();
  tensors_[entry->second] = {std::move(name), event.address, event.bytes};
  return {event.address, event.bytes, entry->second};
}

// Of tensors that overlap, the one that starts last wins.
TensorMap::Range TensorMap::find(std::uint64_t address) const {
  if (address >= local_memory) return {local_memory, ~local_memory, local};
  std::uint64_t first = 0;
  std::uint64_t end = local_memory;
  for (const auto* const ranges : {&named_, &allocations_}) {
    const auto after = ranges->upper_bound(address);
    if (after != ranges->end()) end = std::min(end, after->first);
    if (after == ranges->begin()) continue;
    const Range& before = std::prev(after)->second;
    if (before.holds(address)) {
      first = std::max(first, before.base);
      return {first, std::min(end - first, before.base + before.bytes - first), before.tensor};
    }
    first = std::max(first, before.base + before.bytes);
  }
  return {first, end - first, unknown};
}

}  // namespace tilecheck::memory
