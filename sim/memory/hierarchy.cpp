#include "sim/memory/hierarchy.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/devices/occupancy.h"

namespace tilecheck::memory {
namespace {

using events::Eviction;
using Event = stream::HostEvent::Kind;

}  // namespace

Hierarchy::Hierarchy(const devices::Profile& device, CacheControl cache_control)
    : device_(device),
      cache_control_(cache_control),
      mergers_(device.gpc_count(), RequestMerger(device.l2.open_requests)),
      l2_(device.l2) {
  for (std::uint32_t group = 0; group < device.gpc_sms.size(); ++group) {
    const std::uint32_t gpc = std::min(group, device.gpc_count() - 1);
    sms_.insert(sms_.end(), device.gpc_sms[group], {.l1 = {}, .gpc = gpc});
  }
}

void Hierarchy::on_host_event(const stream::HostEvent& event) {
  switch (event.kind) {
    case Event::allocation:
      return addresses_.add(event.address, event.bytes);
    case Event::release:
      return addresses_.remove(event.address);
    case Event::persisting_limit:
      return l2_.set_persisting_bytes(event.bytes);
    case Event::persisting_reset:
      return l2_.reset_persisting();
    case Event::copy_read:
      copy_source_ = event;
      return;
    case Event::copy_write:
    case Event::upload:
      if (cache_control_ == CacheControl::none) copy(event);
      copy_source_ = {};
      return;
    case Event::tensor:
      return;
  }
}

// A copy from the host leaves its data in DRAM only. One within the device reads as it writes.
void Hierarchy::copy(const stream::HostEvent& event) {
  constexpr unsigned bytes_per_block = 4096;
  const bool uploads = event.kind == Event::upload;
  // The start of a long copy leaves no trace in L2.
  const std::uint64_t bytes =
      std::min(event.bytes, uploads ? device_.dram.bytes : 4 * device_.l2.bytes);
  std::uint8_t side = 0;
  for_each_line(event.address + event.bytes - bytes, bytes, [&](const LineRequest& piece) {
    if (uploads) return l2_.discard(addresses_.translate(piece.address));
    if (piece.address % bytes_per_block == 0) side = random_.below(device_.l2.partitions);
    Outcome uncounted;
    if (copy_source_.bytes == event.bytes) {
      const std::uint64_t offset = std::max(piece.address, event.address) - event.address;
      l2_.read({addresses_.translate(copy_source_.address + offset), side}, all_sectors, uncounted);
    }
    l2_.write({addresses_.translate(piece.address), side}, piece.bytes, uncounted);
  });
}

void Hierarchy::begin_launch(const stream::LaunchRecord& launch) {
  if (cache_control_ == CacheControl::all) {
    empty_l2();
    for (RequestMerger& merger : mergers_) merger.clear();
    last_reply_ = 0;
  }
  const std::uint32_t l1_bytes = device_.l1.bytes - carve_out_for(launch);
  // On a GPU, where a launch's blocks start is a matter of chance. Here they always start alike, so
  // the sides are dealt again instead: any two of these patterns agree on half of eight GPCs.
  side_pattern_ = cache_control_ == CacheControl::all ? 1 : side_pattern_ % 7 + 1;
  for (Sm& sm : sms_) {
    sm.l1.reset(l1_bytes);
    sm.side = std::popcount(sm.gpc & side_pattern_) % device_.l2.partitions;
  }
  window_ = launch.window;
  launch_start_ = std::ceil(last_reply_);
  set_time(0);
}

// Emptying the caches, Nsight Compute leaves some dirty lines of its own.
void Hierarchy::empty_l2() {
  l2_.clear();
  l2_.set_writer({});
  for (std::uint32_t i = 0; i < device_.nsight.dirty_bytes / line_bytes; ++i) {
    const Line line{AddressMap::physical_lines + i};
    Outcome uncounted;
    l2_.write({line, static_cast<std::uint8_t>(l2_.home_of(line))}, {0, line_bytes}, uncounted);
  }
}

// The smallest that holds as many blocks as can be resident, or what the kernel prefers.
std::uint32_t Hierarchy::carve_out_for(const stream::LaunchRecord& launch) const {
  const devices::SharedMemory& shared = device_.shared;
  const std::uint64_t block_bytes =
      devices::shared_footprint(device_, std::uint64_t{launch.kernel->static_shared_bytes} +
                                             launch.shape.dynamic_shared_bytes);
  const std::uint64_t wanted =
      std::max(block_bytes * launch.shape.blocks_per_sm,
               std::uint64_t{shared.bytes_per_sm} * launch.carve_out_percent.value_or(0) / 100);
  return *std::lower_bound(shared.carve_outs.begin(), shared.carve_outs.end() - 1, wanted);
}

Eviction Hierarchy::eviction_in_window(std::uint64_t address) const {
  const auto hash = static_cast<std::uint32_t>(address / line_bytes * 0x9E3779B97F4A7C15 >> 40);
  return static_cast<float>(hash) < window_.hit_ratio * 0x1p24F ? window_.hit : window_.miss;
}

}  // namespace tilecheck::memory
