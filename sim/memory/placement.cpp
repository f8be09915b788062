#include "sim/memory/placement.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace tilecheck::memory {

Placement::Placement(const devices::Profile& device, std::uint32_t blocks_per_sm,
                     std::uint32_t cluster_blocks, std::uint64_t grid_blocks)
    : cluster_blocks_(cluster_blocks),
      jump_percent_(device.pacing.jump_percent),
      left_(device.sm_count()) {
  if (cluster_blocks == 1) {
    place_blocks(device, blocks_per_sm, grid_blocks);
  } else {
    place_clusters(device, blocks_per_sm);
  }
}

// Every SM gets a block before any gets another, and consecutive blocks fill one GPC after another.
// If there are too few for that, each GPC gets its share of them.
void Placement::place_blocks(const devices::Profile& device, std::uint32_t blocks_per_sm,
                             std::uint64_t grid_blocks) {
  const std::uint64_t sms = device.sm_count();
  std::vector<std::uint32_t> passed_over;
  // The SMs that cannot join large clusters come first.
  const auto whole_gpcs = std::span(device.gpc_sms).first(device.gpc_count());
  const std::uint64_t first_sm = std::reduce(whole_gpcs.begin(), whole_gpcs.end());
  for (std::uint32_t layer = 0; layer < blocks_per_sm; ++layer) {
    const std::uint64_t blocks = std::min(grid_blocks - sms_.size(), sms);
    for (std::uint64_t i = 0; i < sms; ++i) {
      const bool is_chosen = (i + 1) * blocks / sms != i * blocks / sms;
      (is_chosen ? sms_ : passed_over).push_back((first_sm + i) % sms);
    }
  }
  sms_.insert(sms_.end(), passed_over.begin(), passed_over.end());
}

// The groups of SMs take turns.
void Placement::place_clusters(const devices::Profile& device, std::uint32_t blocks_per_sm) {
  const std::uint32_t most = std::ranges::max(device.gpc_sms) * blocks_per_sm;
  for (std::uint32_t block = 0; block < most; block += cluster_blocks_) {
    std::uint32_t first_sm = 0;
    for (const std::uint32_t sms : device.gpc_sms) {
      if (sms >= cluster_blocks_ && block + cluster_blocks_ <= sms * blocks_per_sm) {
        for (std::uint32_t rank = 0; rank < cluster_blocks_; ++rank) {
          sms_.push_back(first_sm + (block + rank) % sms);
        }
      }
      first_sm += sms;
    }
  }
  if (!sms_.empty()) return;
  // A shrunken device still runs clusters, one at a time.
  for (std::uint32_t rank = 0; rank < cluster_blocks_; ++rank) {
    sms_.push_back(rank % device.sm_count());
  }
}

// Later blocks go round the SMs, to each that has room.
Placement::Place Placement::take() {
  if (unused_ != places()) return unused_++;
  if (random_.chance(jump_percent_)) next_sm_ = random_.below(left_.size());
  do {
    if (++next_sm_ == left_.size()) next_sm_ = 0;
  } while (left_[next_sm_].empty());
  const Place place = left_[next_sm_].back();
  left_[next_sm_].pop_back();
  --left_count_;
  return place;
}

void Placement::release(const std::vector<Place>& places) {
  for (const Place place : places) left_[sm_of(place, 0)].push_back(place);
  left_count_ += places.size();
}

}  // namespace tilecheck::memory
