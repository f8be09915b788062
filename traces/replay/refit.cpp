#include "traces/replay/refit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/devices/occupancy.h"

namespace tilecheck::traces {
namespace {

using Kind = stream::Step::Kind;

devices::BlockResources resources_of(const stream::LaunchRecord& launch) {
  return {static_cast<std::uint32_t>(launch.shape.block.count()), launch.kernel->registers,
          std::uint64_t{launch.kernel->static_shared_bytes} + launch.shape.dynamic_shared_bytes};
}

// A cluster lies within one group of SMs.
std::size_t places_on(const devices::Profile& device, const events::LaunchShape& shape) {
  std::size_t places = 0;
  for (const std::uint32_t sms : device.gpc_sms) {
    if (sms >= shape.cluster.count()) places += sms * shape.blocks_per_sm / shape.cluster.count();
  }
  return places;
}

}  // namespace

Refit::Refit(const devices::Profile& recorded, const devices::Profile& device, bool reordered,
             stream::TraceSink& next)
    : Relay(next), recorded_(recorded), device_(device), reordered_(reordered) {}

void Refit::begin_launch(const stream::LaunchRecord& launch) {
  launch_ = launch;
  launch_.shape.sm_count = device_.sm_count();
  const std::uint32_t fitting = devices::blocks_per_sm(device_, resources_of(launch));
  if (fitting != devices::blocks_per_sm(recorded_, resources_of(launch))) {
    launch_.shape.blocks_per_sm = fitting;
  }
  places_ = places_on(device_, launch_.shape);
  if (places_ == 0) {
    throw Unreplayable(launch, fmt::format("has {} that do not fit {}",
                                           fitting == 0 ? "blocks" : "clusters", device_.name));
  }
  checks_waits_ = reordered_ || places_ < places_on(recorded_, launch.shape);
  resident_.clear();
  flag_writes_.clear();
  Relay::begin_launch(launch_);
}

void Refit::add_block(stream::BlockStream& stream) {
  if (checks_waits_) keep_waits(stream);
  Relay::add_block(stream);
}

void Refit::end_launch(stream::LaunchEnd end) {
  if (end == stream::LaunchEnd::complete) run_until_fewer_than(1);
  Relay::end_launch(end);
}

void Refit::keep_waits(const stream::BlockStream& stream) {
  if (resident_.empty() || resident_.back().blocks.size() == launch_.shape.cluster.count()) {
    run_until_fewer_than(places_);
    resident_.emplace_back();
  }
  Cluster& cluster = resident_.back();
  for (const stream::WarpStream& steps : stream.warps) {
    Warp& warp = cluster.warps.emplace_back();
    warp.rank = cluster.blocks.size();
    for (stream::WarpStream::Position position = 0; position != steps.end();) {
      const stream::Step step = steps.read(position);
      if (step.kind == Kind::arrival_and_wait) {
        const auto rank = static_cast<std::int32_t>(warp.rank);
        warp.steps.push_back({Kind::arrival, step.index, rank});
        warp.steps.push_back({Kind::wait, step.index, rank});
      } else if (step.arrives() || step.kind == Kind::wait || step.kind == Kind::flag_write ||
                 step.kind == Kind::flag_wait) {
        warp.steps.push_back(step);
      }
    }
  }
  cluster.blocks.push_back(stream.block.index);
  cluster.missing_arrivals.push_back(stream.meetings);
}

void Refit::run_until_fewer_than(std::size_t clusters) {
  while (resident_.size() >= clusters) {
    bool moved = false;
    for (auto cluster = resident_.begin(); cluster != resident_.end();) {
      for (bool again = true; std::exchange(again, false); moved |= again) {
        for (Warp& warp : cluster->warps) again |= advance(*cluster, warp);
      }
      // What a cluster waits for among its own warps is the same on any device.
      const bool leaves = flag_waiter(*cluster) == nullptr;
      cluster = leaves ? resident_.erase(cluster) : std::next(cluster);
      if (resident_.size() < clusters) return;
      moved |= leaves;
    }
    if (moved) continue;
    const events::Dim3& block = resident_.front().blocks[flag_waiter(resident_.front())->rank];
    throw Unreplayable(
        launch_, fmt::format("has a wait that could never end: block ({}, {}, {}) waits for a "
                             "flag from a block that cannot start, with {} resident{}",
                             block.x, block.y, block.z, places_ * launch_.shape.cluster.count(),
                             reordered_ ? " in this order" : ""));
  }
}

// Returns whether the warp took any step.
bool Refit::advance(Cluster& cluster, Warp& warp) {
  const std::size_t before = warp.next;
  for (; warp.next < warp.steps.size(); ++warp.next) {
    const stream::Step& step = warp.steps[warp.next];
    if (step.kind == Kind::flag_write) {
      ++flag_writes_[step.index];
    } else if (step.kind == Kind::flag_wait) {
      if (flag_writes_[step.index] < step.operand) break;
    } else if (step.arrives()) {
      --cluster.missing_arrivals[step.operand][step.index];
    } else if (cluster.missing_arrivals[step.operand][step.index] != 0) {
      break;
    }
  }
  return warp.next != before;
}

const Refit::Warp* Refit::flag_waiter(const Cluster& cluster) {
  const auto found = std::ranges::find_if(cluster.warps, [](const Warp& warp) {
    return warp.next < warp.steps.size() && warp.steps[warp.next].kind == Kind::flag_wait;
  });
  return found != cluster.warps.end() ? &*found : nullptr;
}

}  // namespace tilecheck::traces
