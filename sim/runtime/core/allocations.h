// The memory that a program has allocated or registered, and its pools.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>

#include "sim/runtime/core/handles.h"
#include "sim/runtime/core/machine.h"

namespace tilecheck::runtime {

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}
inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Only accounts: a pool never hands an address out twice, so that a use after free shows.
struct Pool {
  std::uint64_t max_bytes = 0;  // 0 for no limit
  std::uint64_t used_bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t release_threshold = 0;
  std::array<int, 3> reuse_policies{1, 1, 1};
};

enum class Origin : std::uint8_t { device, managed, pinned, registered };

struct Allocation {
  Origin origin = Origin::device;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  unsigned flags = 0;
  std::shared_ptr<Pool> pool{};
  void* lent = nullptr;  // for device memory whose storage is the host's, and already has values
};

class Allocations {
 public:
  explicit Allocations(Machine& machine);

  // The memory lasts while anyone holds the result, which is how a graph keeps its addresses from
  // one launch to the next. `request.address` is read only for registered memory.
  std::shared_ptr<const Allocation> reserve(Allocation request);
  // Gives it to the program, to be freed.
  void hand_out(std::shared_ptr<const Allocation> allocation);
  std::uint64_t allocate(Allocation request);

  // Each fails unless the address is the start of a live allocation that this call may release.
  void free_device(std::uint64_t address, const events::WorkOrder& order);
  void free_host(std::uint64_t address, const events::WorkOrder& order);
  void unregister(std::uint64_t address, const events::WorkOrder& order);
  // Tells a new tracer of the memory that is already there.
  void announce() const;
  // Takes it from the program with no check of order, for a graph to keep.
  std::shared_ptr<const Allocation> take(std::uint64_t address);
  void free_all() { live_.clear(); }

  // The live allocation that holds an address, or null.
  [[nodiscard]] const Allocation* find(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t free_bytes() const;

  HandleTable<CUmemoryPool, Pool> pools;
  const CUmemoryPool default_pool = pools.add(Pool{});
  CUmemoryPool current_pool = default_pool;

 private:
  std::uint64_t map(const Allocation& request);
  void release(const Allocation& allocation);
  void take_back(const Allocation& allocation, const events::WorkOrder& order);
  [[nodiscard]] const Allocation& starting_at(std::uint64_t address) const;

  Machine& machine_;
  std::uint64_t device_bytes_ = 0;
  std::map<std::uint64_t, std::shared_ptr<const Allocation>> live_;
};

// The live region that holds an address, a module's variables included, or null.
const exec::Region* region_holding(const Machine& machine, std::uint64_t address);

}  // namespace tilecheck::runtime
