// What the shadow remembers of an access, in one word.
#pragma once

#include <cstdint>

#include "sim/events/launch.h"

namespace tilecheck::check::races {

using events::all_lanes;
using events::LaneMask;
using events::SiteId;
using events::warp_size;

// A warp's time moves on whenever it lets others know of its accesses. 0 is before all of them.
using Time = std::uint32_t;

// From the top: cluster, actor, time, site and lanes, added to the launch's base. Bases only grow,
// so later launches have greater cells. 0 is no access.
using Cell = std::uint64_t;

// Whatever makes accesses that end in order: a warp, one of its queues, or an mbarrier's phases.
using Actor = std::uint32_t;

enum class Track : std::uint8_t {
  thread,
  copy,       // cp.async
  bulk_read,  // a bulk store's reading of its source
  bulk,
  matrix,  // wgmma, on the first warp of the four
  // No access is made on these two: they are `thread` and `copy`, as far as a proxy fence followed.
  fenced_thread,
  fenced_copy,
  barrier,  // copies that signal an mbarrier; the time is its phase
};

// A cell's low byte says which lane touched which address. All the bytes that a run of adjacent
// lanes touches have the same one, so such a run is a single range in the shadow.
class CellLanes {
 public:
  static constexpr unsigned bits = 8;

  // `lane` is at `address`, and the next lane 2^width bytes on.
  static constexpr Cell run(unsigned lane, std::uint64_t address, unsigned width) {
    return width << lane_bits | ((lane - (address >> width)) % warp_size);
  }
  static constexpr Cell one(unsigned lane) { return one_lane << lane_bits | lane; }
  // This lane and others all read it.
  static constexpr Cell several(unsigned lane) { return several_lanes << lane_bits | lane; }

  explicit constexpr CellLanes(Cell cell)
      : width_(cell >> lane_bits & 7), lane_(cell % warp_size) {}

  [[nodiscard]] constexpr bool are_several() const { return width_ == several_lanes; }
  [[nodiscard]] constexpr unsigned at(std::uint64_t address) const {
    return width_ < several_lanes ? (lane_ + (address >> width_)) % warp_size : lane_;
  }
  // The first address after this one at which the lane changes.
  [[nodiscard]] constexpr std::uint64_t end_of(std::uint64_t address) const {
    return width_ < several_lanes ? ((address >> width_) + 1) << width_ : ~std::uint64_t{0};
  }

 private:
  static constexpr unsigned lane_bits = 5;
  static constexpr unsigned several_lanes = 6;
  static constexpr unsigned one_lane = 7;

  unsigned width_;
  unsigned lane_;
};

// How wide each field is in one launch.
class CellFormat {
 public:
  CellFormat() = default;
  CellFormat(const events::LaunchShape& shape, std::size_t sites, bool has_asynchronous_work);

  // Whether it fits above `free`, and if so starts there.
  bool place_at(Cell free);
  // Makes a format for the same launch that takes far less room, since it has no times.
  [[nodiscard]] CellFormat without_times() const;
  [[nodiscard]] Cell base() const { return base_; }
  [[nodiscard]] Cell end() const { return first_of(clusters_); }

  [[nodiscard]] Cell first_of(std::uint64_t cluster) const {
    return base_ + (cluster << cluster_shift_);
  }
  [[nodiscard]] Cell cluster_span() const { return Cell{1} << cluster_shift_; }
  // Add a cluster's first cell, and CellLanes.
  [[nodiscard]] Cell pack(Actor actor, Time time, SiteId site) const {
    return Cell{actor} << actor_shift_ | Cell{time} << time_shift_ | Cell{site} << CellLanes::bits;
  }
  [[nodiscard]] std::uint64_t cluster(Cell cell) const { return (cell - base_) >> cluster_shift_; }
  [[nodiscard]] Actor actor(Cell cell) const { return field(cell, actor_shift_, cluster_shift_); }
  [[nodiscard]] Time time(Cell cell) const { return field(cell, time_shift_, actor_shift_); }
  [[nodiscard]] SiteId site(Cell cell) const { return field(cell, CellLanes::bits, time_shift_); }
  // The bits that are the same in two cells of the same threads.
  [[nodiscard]] Cell thread_mask() const {
    return ~Cell{0} << actor_shift_ | ((1U << CellLanes::bits) - 1);
  }
  [[nodiscard]] Time last_time() const { return (Time{1} << (actor_shift_ - time_shift_)) - 1; }

  // Warps are numbered through their cluster. On the barrier track, the number is a slot.
  [[nodiscard]] Actor actor_on(Track track, std::uint32_t number) const {
    return static_cast<Actor>(track) * warps_ + number;
  }
  [[nodiscard]] Track track_of(Actor actor) const {
    return actor >= actor_on(Track::barrier, 0) ? Track::barrier
                                                : static_cast<Track>(actor / warps_);
  }
  [[nodiscard]] Actor warpgroup_of(std::uint32_t warp) const {
    return actor_on(Track::matrix, warp - warp % block_warps_ % 4);
  }
  [[nodiscard]] std::uint32_t warps() const { return warps_; }
  [[nodiscard]] std::uint32_t block_warps() const { return block_warps_; }
  [[nodiscard]] std::uint32_t barrier_slots() const { return barrier_slots_; }

 private:
  static std::uint32_t field(Cell cell, unsigned from, unsigned to) {
    return static_cast<std::uint32_t>((cell & ((Cell{1} << to) - 1)) >> from);
  }

  Cell base_ = 0;
  std::uint64_t clusters_ = 0;
  std::uint32_t block_warps_ = 1;
  std::uint32_t warps_ = 1;
  std::uint32_t barrier_slots_ = 0;
  std::uint8_t time_shift_ = 0;
  std::uint8_t actor_shift_ = 0;
  std::uint8_t cluster_shift_ = 0;
};

}  // namespace tilecheck::check::races
