#include "sim/memory/placement.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace tilecheck::memory {
namespace {

// How many consecutive blocks go to one GPC: on an empty device, and as places come free.
constexpr std::uint32_t first_run = 8;
constexpr std::uint32_t later_run = 3;

}  // namespace

Placement::Placement(const devices::Profile& device, std::uint32_t blocks_per_sm,
                     std::uint32_t cluster_blocks)
    : cluster_blocks_(cluster_blocks) {
  // Every SM gets its first block before any gets a second, and the GPCs take turns.
  using Turn = std::tuple<std::uint32_t, std::uint32_t, Place>;
  std::vector<Turn> turns;
  std::uint32_t first_sm = 0;
  for (const std::uint32_t sms : device.gpc_sms) {
    const std::uint32_t room = sms >= cluster_blocks ? sms * blocks_per_sm : 0;
    for (std::uint32_t block = 0; block + cluster_blocks <= room; block += cluster_blocks) {
      turns.emplace_back((block + cluster_blocks - 1) / sms, block % sms / first_run, places());
      for (std::uint32_t rank = 0; rank < cluster_blocks; ++rank) {
        sms_.push_back(first_sm + (block + rank) % sms);
      }
    }
    first_sm += sms;
  }
  if (turns.empty()) {  // a shrunken device still runs clusters, one at a time
    turns.emplace_back(0, 0, 0);
    for (std::uint32_t rank = 0; rank < cluster_blocks; ++rank) sms_.push_back(rank % first_sm);
  }
  std::ranges::sort(turns, std::greater{});
  for (const Turn& turn : turns) free_.push_back(std::get<2>(turn));
}

Placement::Place Placement::take() {
  const Place place = free_.back();
  free_.pop_back();
  return place;
}

// On a GPU, timing decides which come free first, but neighbours tend to go together.
void Placement::release(std::vector<Place> places) {
  std::ranges::sort(places);
  const std::uint32_t run = std::max(1U, later_run / cluster_blocks_);
  for (auto runs = static_cast<std::uint32_t>(places.size() / run); runs > 1; --runs) {
    const auto last = places.begin() + (runs - 1) * run;
    const auto other = places.begin() + random_.below(runs) * run;
    if (other != last) std::swap_ranges(last, last + run, other);
  }
  free_.insert(free_.end(), places.rbegin(), places.rend());
}

}  // namespace tilecheck::memory
