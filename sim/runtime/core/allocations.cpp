#include "sim/runtime/core/allocations.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/runtime/core/entry.h"

namespace tilecheck::runtime {

const exec::Region* region_holding(const Machine& machine, std::uint64_t address) {
  const exec::Region* region = machine.memory.nearest(address);
  return region != nullptr && region->at(address, 1) != nullptr ? region : nullptr;
}

Allocations::Allocations(Machine& machine) : machine_(machine) {}

std::uint64_t Allocations::map(const Allocation& request) {
  exec::DeviceMemory& memory = machine_.memory;
  switch (request.origin) {
    case Origin::device:
      require(request.bytes <= free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
      if (request.lent != nullptr) {
        return memory.adopt(request.lent, request.bytes, exec::RegionKind::device);
      }
      return memory.allocate(request.bytes, exec::RegionKind::device);
    case Origin::managed:
      return memory.allocate(request.bytes, exec::RegionKind::managed);
    case Origin::pinned:
      return memory.allocate(request.bytes, exec::RegionKind::pinned);
    case Origin::registered:
      break;
  }
  const auto next = live_.lower_bound(request.address);
  const bool overlaps = find(request.address) != nullptr ||
                        (next != live_.end() && next->first - request.address < request.bytes);
  require(!overlaps, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  return memory.adopt(pointer_to(request.address), request.bytes, exec::RegionKind::pinned);
}

std::shared_ptr<const Allocation> Allocations::reserve(Allocation request) {
  Pool* pool = request.pool.get();
  require(pool == nullptr || pool->max_bytes == 0 ||
              request.bytes <= pool->max_bytes - pool->used_bytes,
          CUDA_ERROR_OUT_OF_MEMORY);
  request.address = map(request);
  if (pool != nullptr) {
    pool->used_bytes += request.bytes;
    pool->peak_bytes = std::max(pool->peak_bytes, pool->used_bytes);
  }
  if (request.origin == Origin::device) device_bytes_ += request.bytes;
  if (machine_.tracer) {
    machine_.tracer->note(Tracer::Event::allocation, request.address, request.bytes);
  }
  return {new Allocation(std::move(request)), [this](const Allocation* allocation) {
            release(*allocation);
            delete allocation;
          }};
}

void Allocations::release(const Allocation& allocation) {
  if (allocation.pool) allocation.pool->used_bytes -= allocation.bytes;
  if (allocation.origin == Origin::device) device_bytes_ -= allocation.bytes;
  if (machine_.tracer) machine_.tracer->note(Tracer::Event::release, allocation.address);
  machine_.watches.remove_within({allocation.address, allocation.bytes});
  machine_.memory.release(allocation.address);
}

void Allocations::hand_out(std::shared_ptr<const Allocation> allocation) {
  const std::uint64_t address = allocation->address;
  if (allocation->lent == nullptr) machine_.definedness.on_allocation(address, allocation->bytes);
  live_[address] = std::move(allocation);
}

std::uint64_t Allocations::allocate(Allocation request) {
  const std::shared_ptr<const Allocation> allocation = reserve(std::move(request));
  hand_out(allocation);
  return allocation->address;
}

const Allocation& Allocations::starting_at(std::uint64_t address) const {
  if (const auto found = live_.find(address); found != live_.end()) return *found->second;
  const exec::Region* region = machine_.memory.nearest(address);
  if (region != nullptr && region->base == address && region->name.empty()) {
    fail(CUDA_ERROR_INVALID_VALUE, check::Kind::use_after_free,
         fmt::format("allocation {} ({} bytes) is freed twice", region->number, region->bytes));
  }
  fail(CUDA_ERROR_INVALID_VALUE, check::Kind::out_of_bounds,
       "no allocator returned this pointer, which is " + machine_.memory.describe(address));
}

void Allocations::take_back(const Allocation& allocation, const events::WorkOrder& order) {
  const std::uint64_t address = allocation.address;
  machine_.note_release(order, current_call(), address, allocation.bytes);
  live_.erase(address);
}

void Allocations::free_device(std::uint64_t address, const events::WorkOrder& order) {
  const Allocation& allocation = starting_at(address);
  require(allocation.origin == Origin::device || allocation.origin == Origin::managed);
  take_back(allocation, order);
}

void Allocations::free_host(std::uint64_t address, const events::WorkOrder& order) {
  const Allocation& allocation = starting_at(address);
  require(allocation.origin == Origin::pinned);
  take_back(allocation, order);
}

void Allocations::unregister(std::uint64_t address, const events::WorkOrder& order) {
  const Allocation* allocation = find(address);
  require(allocation != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  require(allocation->origin == Origin::registered && allocation->address == address);
  take_back(*allocation, order);
}

void Allocations::announce() const {
  for (const auto& [address, allocation] : live_) {
    machine_.tracer->note(Tracer::Event::allocation, address, allocation->bytes);
  }
}

std::shared_ptr<const Allocation> Allocations::take(std::uint64_t address) {
  return live_.extract(starting_at(address).address).mapped();
}

const Allocation* Allocations::find(std::uint64_t address) const {
  const auto after = live_.upper_bound(address);
  if (after == live_.begin()) return nullptr;
  const Allocation& allocation = *std::prev(after)->second;
  return address - allocation.address < allocation.bytes ? &allocation : nullptr;
}

std::uint64_t Allocations::free_bytes() const {
  return machine_.profile.dram.bytes - device_bytes_;
}

}  // namespace tilecheck::runtime
