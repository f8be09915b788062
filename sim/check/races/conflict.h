// Two accesses that nothing orders, as they are noted while a launch runs.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/check/races/history.h"
#include "sim/check/races/shadow_page.h"

namespace tilecheck::check::races {

enum class Cause : std::uint8_t {
  unordered,
  unacquired,    // a flag was seen, but no fence of a wide enough scope followed
  narrow_scope,  // of two atomic, relaxed or volatile accesses
  mixed_sizes,   // likewise
  proxy_fence,   // they are ordered, but not across the proxies
  float_sum,
  barrier_init,   // an mbarrier's use, and its initialisation
  peer_exit,      // no earlier access: the owner of the shared memory may have exited
  store_at_exit,  // no earlier access: a bulk store may still be reading
};

// What the two accesses have in common.
enum class Distance : std::uint8_t { warp, block, cluster, launch, device };

struct Conflict {
  Cause cause = Cause::unordered;
  Distance distance = Distance::warp;
  events::Space space = events::Space::global;
  std::uint64_t address = 0;

  Cell cell = 0;
  Role role = Role::write;
  std::uint32_t warp = 0;  // in the cluster
  LaneMask lanes = 0;

  Cell earlier = 0;
  Role earlier_role = Role::write;
  const LaunchRecord* earlier_launch = nullptr;
  const TransferRecord* earlier_transfer = nullptr;

  std::uint64_t count = 1;
  std::uint64_t access_number = 0;  // so that an access counts once, whatever its size
};

// Merges conflicts between the same two instructions. Each keeps the details of the first among
// its most distant, since what would order those orders the rest.
class ConflictLog {
 public:
  void add(const CellFormat& format, const Conflict& conflict);
  // Leaves `other` empty.
  void absorb(const CellFormat& format, ConflictLog& other);
  [[nodiscard]] const std::vector<Conflict>& conflicts() const { return conflicts_; }

 private:
  std::vector<Conflict> conflicts_;
};

}  // namespace tilecheck::check::races
