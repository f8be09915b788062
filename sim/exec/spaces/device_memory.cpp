#include "sim/exec/spaces/device_memory.h"

#include <fmt/core.h>

#include <iterator>
#include <new>
#include <utility>

#include "sim/exec/spaces/pages.h"

namespace tilecheck::exec {
namespace {

// Host regions have neighbours that are not ours, so only a near miss is laid at their door.
constexpr std::uint64_t host_region_reach = 2 << 20;

bool keeps_host_address(RegionKind kind) {
  return kind == RegionKind::managed || kind == RegionKind::pinned;
}

void release_storage(Region& region) {
  if (region.host != nullptr && region.owns_storage) release_pages(region.host, region.bytes);
  region.host = nullptr;
}

}  // namespace

std::uint64_t Region::distance_to(std::uint64_t address) const {
  if (address < base) return base - address;
  return address - base < bytes ? 0 : address - base - bytes + 1;
}

DeviceMemory::~DeviceMemory() {
  for (Region& region : device_regions_) release_storage(region);
  for (auto& [base, region] : host_regions_) release_storage(region);
}

std::uint64_t DeviceMemory::allocate(std::uint64_t bytes, RegionKind kind, std::string name) {
  if (bytes >= region_spacing / 2) throw std::bad_alloc();
  return add({0, bytes, allocate_pages(bytes), kind, true, std::move(name)});
}

std::uint64_t DeviceMemory::adopt(void* host, std::uint64_t bytes, RegionKind kind,
                                  std::string name) {
  return add({0, bytes, static_cast<std::byte*>(host), kind, false, std::move(name)});
}

std::uint64_t DeviceMemory::add(Region region) {
  if (keeps_host_address(region.kind)) {
    const auto base = region.base = reinterpret_cast<std::uint64_t>(region.host);
    host_regions_.insert_or_assign(base, std::move(region));
    return base;
  }
  const std::uint64_t index = first_index + device_regions_.size();
  if (index >= ~std::uint64_t{0} / region_spacing) {
    release_storage(region);
    throw std::bad_alloc();
  }
  region.base = index * region_spacing;
  return device_regions_.emplace_back(std::move(region)).base;
}

bool DeviceMemory::release(std::uint64_t base) {
  auto* region = const_cast<Region*>(nearest(base));
  if (region == nullptr || region->base != base || region->host == nullptr) return false;
  release_storage(*region);
  // The host will use that address again.
  if (keeps_host_address(region->kind)) host_regions_.erase(base);
  return true;
}

const Region* DeviceMemory::nearest_host_region(std::uint64_t address) const {
  const Region* best = nullptr;
  std::uint64_t best_distance = host_region_reach;
  const auto consider = [&](const Region& region) {
    const std::uint64_t distance = region.base == address ? 0 : region.distance_to(address);
    if (distance < best_distance) {
      best = &region;
      best_distance = distance;
    }
  };
  const auto after = host_regions_.upper_bound(address);
  if (after != host_regions_.begin()) consider(std::prev(after)->second);
  if (after != host_regions_.end()) consider(after->second);
  return best;
}

std::string DeviceMemory::describe(std::uint64_t address) const {
  const Region* region = nearest(address);
  if (region == nullptr) {
    return fmt::format("at address {:#x}, which is {}", address,
                       address < 4096 ? "at or near null" : "not device memory");
  }
  const std::string name = region->name.empty() ? "an allocation" : "'" + region->name + "'";
  return fmt::format("at offset {} of {} of {} bytes{}",
                     static_cast<std::int64_t>(address - region->base), name, region->bytes,
                     region->host == nullptr ? " that was freed" : "");
}

}  // namespace tilecheck::exec
