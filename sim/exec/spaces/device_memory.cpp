#include "sim/exec/spaces/device_memory.h"

#include <fmt/core.h>

#include <iterator>
#include <new>
#include <utility>

#include "sim/events/stray_index.h"
#include "sim/events/tensors.h"
#include "sim/exec/spaces/pages.h"
#include "sim/exec/undefined/shadow_bytes.h"

namespace tilecheck::exec {
namespace {

// Host regions have neighbours that are not ours, so only a near miss is laid at their door.
constexpr std::uint64_t host_region_reach = 2 << 20;
// No process maps memory this low, so such an address is the same in every run.
constexpr std::int64_t null_reach = 4 << 20;

bool keeps_host_address(RegionKind kind) {
  return kind == RegionKind::managed || kind == RegionKind::pinned;
}

void release_storage(Region& region) {
  if (region.host != nullptr && region.owns_storage) {
    if (keeps_host_address(region.kind)) {
      retire_isolated_pages(region.host, region.bytes, host_region_reach);
    } else {
      release_pages(region.host, region.bytes);
    }
  }
  region.host = nullptr;
  region.bounds = nullptr;
  region.shadow = nullptr;
}

}  // namespace

std::uint64_t Region::distance_to(std::uint64_t address) const {
  if (address < base) return base - address;
  return address - base < bytes ? 0 : address - base - bytes + 1;
}

DeviceMemory::DeviceMemory() : tensors_(std::make_unique<events::TensorTable>()) {}

DeviceMemory::~DeviceMemory() {
  for (Region& region : device_regions_) release_storage(region);
  for (auto& [base, region] : host_regions_) release_storage(region);
}

void DeviceMemory::keep_shadows() {
  if (journal_ == nullptr) journal_ = std::make_unique<undefined::Journal>();
}

std::uint64_t DeviceMemory::allocate(std::uint64_t bytes, RegionKind kind, std::string name) {
  if (bytes >= region_spacing / 2) throw std::bad_alloc();
  std::byte* storage = keeps_host_address(kind) ? allocate_isolated_pages(bytes, host_region_reach)
                                                : allocate_pages(bytes);
  return add({0, bytes, storage, kind, true, std::move(name)});
}

std::uint64_t DeviceMemory::adopt(void* host, std::uint64_t bytes, RegionKind kind,
                                  std::string name) {
  return add({0, bytes, static_cast<std::byte*>(host), kind, false, std::move(name)});
}

std::uint64_t DeviceMemory::add(Region region) {
  if (journal_ != nullptr) {
    region.shadow = std::make_shared<undefined::ShadowBytes>(region.bytes, journal_.get());
  }
  if (keeps_host_address(region.kind)) {
    const auto base = region.base = reinterpret_cast<std::uint64_t>(region.host);
    region.number = tensors_->add_allocation({base, region.bytes}, region.name);
    host_regions_.insert_or_assign(base, std::move(region));
    return base;
  }
  const std::uint64_t index = first_index + device_regions_.size();
  if (index >= ~std::uint64_t{0} / region_spacing) {
    release_storage(region);
    throw std::bad_alloc();
  }
  region.base = index * region_spacing;
  region.number = tensors_->add_allocation({region.base, region.bytes}, region.name);
  return device_regions_.emplace_back(std::move(region)).base;
}

bool DeviceMemory::release(std::uint64_t base) {
  auto* region = const_cast<Region*>(nearest(base));
  if (region == nullptr || region->base != base || region->host == nullptr) return false;
  release_storage(*region);
  tensors_->remove_allocation(base);
  // The host will use that address again.
  if (keeps_host_address(region->kind) && !region->owns_storage) host_regions_.erase(base);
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

void DeviceMemory::add_tensor(const events::Tensor& tensor) {
  tensors_->add_tensor(tensor);
  update_bounds(tensor.base);
}

bool DeviceMemory::remove_tensor(std::uint64_t base) {
  if (!tensors_->remove_tensor(base)) return false;
  update_bounds(base);
  return true;
}

void DeviceMemory::update_bounds(std::uint64_t address) {
  const events::Allocation* allocation = tensors_->allocation_at(address);
  const_cast<Region*>(nearest(allocation->base))->bounds =
      allocation->is_bounded() ? allocation : nullptr;
}

bool DeviceMemory::is_in_bounds(std::uint64_t address, std::uint64_t bytes, bool writes) const {
  const events::Allocation* bounds = nearest(address)->bounds;
  return bounds == nullptr || bounds->reach(address, writes).holds(address, bytes);
}

events::Allocation DeviceMemory::allocation_of(const Region& region) const {
  if (region.host != nullptr) return *tensors_->allocation_at(region.base);
  return {{region.base, region.bytes}, region.number, region.name};
}

std::string DeviceMemory::describe(std::uint64_t address) const {
  if (const Region* region = nearest(address)) {
    return "at " + tensors_->describe(allocation_of(*region), address) +
           (region->host == nullptr ? ", which was freed" : "");
  }
  const auto offset = static_cast<std::int64_t>(address);
  if (offset > -null_reach && offset < null_reach) {
    return fmt::format("at offset {} from a null pointer", offset);
  }
  return address >> 47 == 0 ? "at a host address, which is not device memory"
                            : "at an address that is far from every allocation";
}

std::string DeviceMemory::describe_miss(std::uint64_t address, std::uint64_t bytes) const {
  const Region* region = nearest(address);
  if (region == nullptr) {
    const bool is_device_address = address >> 47 != 0 && static_cast<std::int64_t>(address) > 0;
    return describe(address) + (is_device_address ? events::diagnose_wild_address(address) : "");
  }
  if (region->host == nullptr) return describe(address);
  const events::Allocation& allocation = *tensors_->allocation_at(region->base);
  const events::Tensor whole{{region->base, region->bytes}};
  const events::Tensor* named = allocation.tensor_near(address);
  const events::Tensor& missed = named != nullptr ? *named : whole;
  if (!missed.holds(address)) {
    return describe(address) + events::diagnose_index(missed, address, bytes);
  }
  if (!missed.holds(address, bytes)) return describe(address) + ", and it runs past the end";
  if (missed.read_only || region->kind == RegionKind::constant) {
    return describe(address) + ", which is read-only";
  }
  const bool starts_in_padding = missed.elements_around(address).bytes == 0;
  return describe(address) + (starts_in_padding ? "" : ", and it runs into the padding");
}

std::optional<events::Place> DeviceMemory::place_of(std::uint64_t address) const {
  const Region* region = nearest(address);
  if (region == nullptr) return std::nullopt;
  return tensors_->place_of(allocation_of(*region), address);
}

}  // namespace tilecheck::exec
