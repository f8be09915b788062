// Sets one access against those that a page remembers, and then adds it to them.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "sim/check/races/conflict.h"
#include "sim/check/races/precedence.h"
#include "sim/events/access.h"

namespace tilecheck::check::races {

// What the checks of one cluster's accesses leave behind.
struct ClusterNotes {
  ConflictLog log;
  std::uint64_t accesses = 0;
  // An earlier write is harmless to what follows one of these accesses, which either stored the
  // same value or was a strong read of it.
  std::unordered_map<Cell, boost::container::small_vector<Cell, 1>> excuses;
};

struct Accessor {
  Cell cell = 0;  // without its lanes
  Role role = Role::read;
  events::Space space = events::Space::global;
  events::AccessMode mode{};
  bool needs_proxy_fence = false;
  std::uint32_t warp = 0;  // in the cluster
  LaneMask lanes = 0;
  const events::Access* event = nullptr;  // null for a bulk access

  // Planes are stamped with `stamp`; those whose stamp is not in [live_from, live_to) are skipped.
  Cell stamp = 0;
  Cell live_from = 0;
  Cell live_to = ~Cell{0};
};

class AccessCheck {
 public:
  // An earlier access must be over for each of `precedences`; there are four for a wgmma.
  AccessCheck(RunningLaunch& launch, ClusterNotes& notes, const Accessor& accessor,
              std::span<const Precedence> precedences);

  // `lanes` is from CellLanes.
  void visit_global(std::uint64_t address, std::uint64_t bytes, Cell lanes);
  // For bytes of one page.
  void visit(ShadowPage& page, std::uint64_t address, std::uint32_t bytes, Cell lanes);

 private:
  using Granules = ShadowPage::Granules;
  struct Piece {
    std::uint64_t address;
    std::uint32_t bytes;
    Cell cell;
  };

  [[nodiscard]] bool is_live(const Plane& plane) const {
    return plane.stamp - accessor_.live_from < accessor_.live_to - accessor_.live_from;
  }
  [[nodiscard]] bool is_same_threads(Cell earlier, Cell cell) const {
    return ((earlier ^ cell) & thread_mask_) == 0;
  }
  bool is_settled(Cell earlier, Role role, Cell cell);
  bool has_unsettled(ShadowPage& page, Granules range, Cell cell, unsigned roles);
  void check(ShadowPage& page, const Piece& piece);
  void remember(ShadowPage& page, Granules range, Cell cell, Role role);
  void store_lane_by_lane(ShadowPage& page, const Piece& piece);
  bool repeats_a_store(ShadowPage& page, const Piece& part);

  void examine(const Piece& granule, Cell earlier, Role earlier_role);
  std::optional<Cause> judge_strong_pair(Cell cell, Cell earlier, Distance distance);
  void check_transfers(std::uint64_t address, std::uint64_t bytes, Cell lanes);
  [[nodiscard]] bool must_be_fenced(Role earlier_role) const {
    return accessor_.needs_proxy_fence && (writes(earlier_role) || launch_.strict_proxy_fences);
  }
  [[nodiscard]] LaneMask lanes_at(const Piece& part) const;
  void excuse(Cell earlier, Cell cell);
  [[nodiscard]] bool is_excused(Cell earlier, Role earlier_role,
                                const Precedence& precedence) const;
  void report(Conflict conflict, const Piece& part);

  RunningLaunch& launch_;
  ClusterNotes& notes_;
  const Accessor& accessor_;
  const std::span<const Precedence> precedences_;
  const Cell floor_;
  const Cell thread_mask_;
  const unsigned rivals_;  // a bit for each Role
  const bool is_synchronous_;
  const bool is_atomic_with_itself_;
  Cell settled_ = 0;     // the last cell found to be so
  Cell superseded_ = 0;  // likewise
  bool forgot_ = false;
  bool is_abandoned_ = false;
};

}  // namespace tilecheck::check::races
