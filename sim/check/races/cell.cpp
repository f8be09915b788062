#include "sim/check/races/cell.h"

#include <algorithm>
#include <bit>

namespace tilecheck::check::races {
namespace {

constexpr std::uint32_t barrier_slots_for_a_block = 256;
// A launch takes about this many bits, so that many fit before the shadow must be renumbered.
constexpr int usual_bits = 56;
constexpr int most_bits = 62;
constexpr int least_time_bits = 20;
constexpr int most_time_bits = 31;

int bits_for(std::uint64_t count) {
  return static_cast<int>(std::bit_width(std::max<std::uint64_t>(count, 1) - 1));
}

}  // namespace

CellFormat::CellFormat(const events::LaunchShape& shape, std::size_t sites,
                       bool has_asynchronous_work)
    : clusters_(shape.grid.count() / shape.cluster.count()),
      block_warps_((shape.block.count() + warp_size - 1) / warp_size),
      warps_(block_warps_ * shape.cluster.count()),
      barrier_slots_(has_asynchronous_work ? barrier_slots_for_a_block * shape.cluster.count() : 0),
      time_shift_(CellLanes::bits + bits_for(sites)) {
  const int actor_bits =
      bits_for(has_asynchronous_work ? actor_on(Track::barrier, barrier_slots_) : warps_);
  const int other_bits = bits_for(clusters_) + actor_bits + time_shift_;
  const int time_bits = std::clamp(usual_bits - other_bits, least_time_bits, most_time_bits);
  actor_shift_ = time_shift_ + std::clamp(most_bits - other_bits, 1, time_bits);
  cluster_shift_ = actor_shift_ + actor_bits;
}

bool CellFormat::place_at(Cell free) {
  const Cell first = (free >> cluster_shift_) + 1;
  base_ = first << cluster_shift_;
  return first + clusters_ <= ~Cell{0} >> cluster_shift_;
}

CellFormat CellFormat::without_times() const {
  CellFormat format = *this;
  format.cluster_shift_ -= actor_shift_ - time_shift_;
  format.actor_shift_ = time_shift_;
  return format;
}

}  // namespace tilecheck::check::races
