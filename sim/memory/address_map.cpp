#include "sim/memory/address_map.h"

#include <iterator>

namespace tilecheck::memory {

void AddressMap::add(std::uint64_t address, std::uint64_t bytes) {
  allocations_[address] = {.bytes = bytes, .physical = place(bytes)};
  recent_.fill({});
}

void AddressMap::remove(std::uint64_t address) {
  allocations_.erase(address);
  recent_.fill({});
}

std::uint64_t AddressMap::shift_of(std::uint64_t address) {
  const std::uint64_t page = address / page_bytes * page_bytes;
  if (const auto after = allocations_.upper_bound(page); after != allocations_.begin()) {
    const auto& [start, extent] = *std::prev(after);
    if (page - start < extent.bytes) return extent.physical - start;
  }
  const auto [entry, is_new] = other_pages_.try_emplace(page);
  if (is_new) entry->second = place(page_bytes);
  return entry->second - page;
}

// As cudaMalloc does: small allocations share pages, and large ones start their own.
std::uint64_t AddressMap::place(std::uint64_t bytes) {
  const std::uint64_t alignment = bytes > page_bytes / 2 ? page_bytes : 512;
  const std::uint64_t physical = (next_physical_ + alignment - 1) / alignment * alignment;
  next_physical_ = physical + bytes;
  return physical;
}

}  // namespace tilecheck::memory
