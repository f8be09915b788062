// Memory accesses, one event for a whole warp.
#pragma once

#include <cstdint>

#include "sim/events/launch.h"

namespace tilecheck::events {

// As on an H100, a shared address holds its block's rank in the cluster from bit 24 up, and a
// block's own memory starts after 1 KiB that the system keeps.
inline constexpr unsigned shared_rank_shift = 24;
inline constexpr std::uint32_t shared_offset_mask = (1U << shared_rank_shift) - 1;
inline constexpr std::uint32_t first_shared_offset = 1024;

// A generic address is reported in the space that it points to.
enum class Space : std::uint8_t { global, constant, shared, local };
enum class AccessKind : std::uint8_t { load, store, atomic, reduction, prefetch };
// A volatile access is relaxed at system scope.
enum class Order : std::uint8_t { weak, relaxed, acquire, release, acquire_release };
enum class Scope : std::uint8_t { block, cluster, device, system };
// PTX's cache operators; nc is a load through the read-only path.
enum class CacheOperator : std::uint8_t { none, ca, cg, cs, lu, cv, wb, wt, nc };
enum class Eviction : std::uint8_t { normal, first, last, unchanged, no_allocate };

// What a thread must wait for before it knows that its access is over.
enum class Completion : std::uint8_t {
  immediate,
  copy_group,       // cp.async
  bulk_read_group,  // a bulk copy's reading of shared memory, which a wait with .read covers
  bulk_group,       // the rest of it. A wait for this queue covers the one above, too.
  matrix_group,     // wgmma
  mbarrier,         // the phase that is current, at issue, in the event's `barrier`
};

// What the instruction says about an access.
struct AccessMode {
  AccessKind kind = AccessKind::load;
  Order order = Order::weak;
  Scope scope = Scope::device;
  CacheOperator cache = CacheOperator::none;
  Eviction l1_eviction = Eviction::normal;
  Eviction l2_eviction = Eviction::normal;
  std::uint16_t l2_prefetch_bytes = 0;
  bool asynchronous = false;
  Completion completion = Completion::immediate;
  bool rounds = false;             // a floating-point atomic sum, whose result depends on its order
  std::uint8_t element_bytes = 0;  // of a vector, in which each element is atomic by itself

  bool operator==(const AccessMode&) const = default;
};

// What a store is about to write, for an observer that meets two stores to one place.
class StoredData {
 public:
  [[nodiscard]] virtual bool changes_memory(unsigned lane) const = 0;
  [[nodiscard]] virtual bool is_same_in(unsigned lane, unsigned other_lane) const = 0;

 protected:
  ~StoredData() = default;
};

// Events come when an access is issued, before any byte moves.
//
// Local addresses are offsets in the thread's own stack. Lanes that faulted are left out.
struct Access {
  SiteId site = 0;
  std::uint32_t warp = 0;  // in its block
  LaneMask lanes = 0;
  Space space = Space::global;
  AccessMode mode;
  std::uint32_t bytes = 0;  // for each lane
  // Lane i is at base + i * stride, unless `scattered` points to all 32 addresses. Those last
  // only as long as the call that delivers the event.
  std::uint64_t base = 0;
  std::int64_t stride = 0;
  const std::uint64_t* scattered = nullptr;
  const StoredData* stored = nullptr;  // for a plain store; it lasts no longer

  [[nodiscard]] std::uint64_t address(unsigned lane) const {
    return scattered != nullptr ? scattered[lane]
                                : base + static_cast<std::uint64_t>(stride) * lane;
  }
};

// Rows of bytes that the copy engine or a tensor core moves, around L1.
struct BulkAccess {
  SiteId site = 0;
  std::uint32_t warp = 0;
  Space space = Space::global;
  AccessMode mode;
  std::uint64_t base = 0;
  std::uint32_t row_bytes = 0;
  std::uint32_t rows = 1;
  std::int64_t row_stride = 0;
  std::uint32_t lane = 0;     // that issued it
  std::uint32_t barrier = 0;  // the shared address of its mbarrier
  std::uint32_t warps = 1;    // from `warp` on, that each read all of an operand of wgmma
};

}  // namespace tilecheck::events
