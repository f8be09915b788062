#include "sim/check/races/explain.h"

#include <fmt/core.h>

#include <string>

#include "sim/check/races/precedence.h"

namespace tilecheck::check::races {
namespace {

using events::Space;

constexpr std::string_view order_streams =
    "order the two streams with an event, or wait on the host in between";

// One of the two accesses.
struct Party {
  const LaunchRecord& launch;
  Cell cell;
  Role role;

  [[nodiscard]] const events::Site& site() const {
    return launch.kernel->sites[launch.format.site(cell)];
  }
  [[nodiscard]] Track track() const { return launch.format.track_of(launch.format.actor(cell)); }
  [[nodiscard]] bool is_asynchronous() const { return track() != Track::thread; }

  [[nodiscard]] std::string noun() const {
    const std::string_view verb = writes(role) ? "write" : "read";
    if (track() == Track::copy) return fmt::format("{} by cp.async", verb);
    if (track() == Track::matrix) return "read by wgmma";
    if (is_asynchronous()) return fmt::format("{} by an asynchronous copy", verb);
    if (site().instruction.starts_with("mbarrier.init")) return "initialisation of an mbarrier";
    if (site().instruction.starts_with("mbarrier")) return "use of an mbarrier";
    if (site().instruction.starts_with("atom") || site().instruction.starts_with("red"))
      return "atomic update";
    return is_strong(role) ? fmt::format("volatile or atomic {}", verb) : std::string(verb);
  }

  // `warp` is numbered through the cluster.
  [[nodiscard]] Threads threads(std::uint32_t warp, LaneMask lanes) const {
    const std::uint32_t rank = warp / launch.format.block_warps();
    return {.block = launch.shape.block_id(launch.format.cluster(cell), rank).index,
            .warp = warp % launch.format.block_warps(),
            .lanes = lanes};
  }

  [[nodiscard]] Counterpart counterpart(std::uint64_t address) const {
    Counterpart other{.kernel = launch.kernel->name, .site = site()};
    const std::uint32_t warp = launch.format.actor(cell) % launch.format.warps();
    // A cell does not say which thread issued a copy that signals an mbarrier.
    if (track() != Track::barrier)
      other.threads = threads(warp, track() == Track::matrix ? all_lanes : lane_of(cell, address));
    return other;
  }
};

std::string_view barrier_for(Distance distance) {
  switch (distance) {
    case Distance::warp:
      return "__syncwarp()";
    case Distance::block:
      return "__syncthreads(), or another barrier that both threads pass,";
    case Distance::cluster:
      return "a barrier of the cluster";
    default:
      return "a release and an acquire at the device's scope (or a flag with a fence on each side)";
  }
}

std::string_view author_at(Distance distance) {
  constexpr std::array<std::string_view, 5> authors{"in the same warp", "in the same block",
                                                    "in another block of the cluster",
                                                    "in another block", "in an earlier launch"};
  return authors.at(static_cast<std::size_t>(distance));
}

std::string_view wait_for(Track track) {
  switch (track) {
    case Track::copy:
      return "a cp.async.wait_group that covers it";
    case Track::bulk_read:
      return "a cp.async.bulk.wait_group.read that covers it";
    case Track::bulk:
      return "a cp.async.bulk.wait_group, without .read, that covers it";
    case Track::matrix:
      return "a wgmma.wait_group that covers it";
    default:
      return "a wait for the right phase of its mbarrier";
  }
}

std::string remedy_for(const Conflict& conflict, const Party& earlier,
                       const RunningLaunch& running) {
  if (conflict.distance == Distance::device && conflict.cause == Cause::unordered) {
    return std::string(earlier.launch.position.is_within(running.concurrent[1].after)
                           ? "this is a programmatic dependent launch, so griddepcontrol.wait "
                             "(cudaGridDependencySynchronize) must come first"
                           : order_streams);
  }
  switch (conflict.cause) {
    case Cause::unacquired:
      return "a flag that was set after it has been seen, but an acquire or a fence of a wide "
             "enough scope must follow that";
    case Cause::narrow_scope:
      return "the scope of each must include the other thread";
    case Cause::mixed_sizes:
      return "both must have the same size to be atomic together";
    case Cause::proxy_fence:
      return "fence.proxy.async must come between them";
    case Cause::float_sum:
      return "floating-point sums round differently in each order, so the result can change from "
             "run to run";
    default:
      break;
  }
  if (!earlier.is_asynchronous())
    return fmt::format("{} must come between them", barrier_for(conflict.distance));
  return fmt::format(
      "it owns these bytes until {}, and any thread that has not waited itself needs a barrier "
      "after that",
      wait_for(earlier.track()));
}

std::string describe_place(const Conflict& conflict, const LaunchRecord& launch,
                           const events::TensorTable& tensors) {
  if (conflict.space == Space::global) return tensors.describe(conflict.address);
  const auto offset = static_cast<std::int64_t>(conflict.address & events::shared_offset_mask);
  std::string place =
      fmt::format("offset {} of shared memory", offset - events::first_shared_offset);
  if (launch.shape.cluster.count() > 1)
    place += fmt::format(" in the block of rank {}", conflict.address >> events::shared_rank_shift);
  return place;
}

std::string describe_earlier(const TransferRecord& transfer) {
  return fmt::format(
      "an earlier {} by {}; {}", transfer.writes ? "write" : "read", transfer.call,
      transfer.staged
          ? "a copy from pageable memory may return before its data lands, so wait for its stream"
          : order_streams);
}

}  // namespace

Finding explain(const Conflict& conflict, const RunningLaunch& running,
                const events::TensorTable& tensors) {
  const LaunchRecord& launch = running.record;
  const Party later{launch, conflict.cell, conflict.role};
  Finding finding{.kind = Kind::race,
                  .kernel = launch.kernel->name,
                  .site = later.site(),
                  .threads = later.threads(conflict.warp, conflict.lanes),
                  .count = conflict.count};
  if (conflict.space == Space::global) finding.place = tensors.place_of(conflict.address);
  const std::string access =
      fmt::format("this {} at {}", later.noun(), describe_place(conflict, launch, tensors));

  if (conflict.cause == Cause::peer_exit) {
    finding.kind = Kind::out_of_bounds;
    finding.message = access +
                      " is not ordered before that block's exit; it must wait, as at a barrier of "
                      "the cluster, until its peers are done";
  } else if (conflict.cause == Cause::store_at_exit) {
    finding.kind = Kind::async_hazard;
    finding.severity = Severity::warning;  // Kernels in wide use do this.
    finding.message = fmt::format("{} may outlast its block; {} must come before the exit", access,
                                  wait_for(Track::bulk_read));
  } else if (conflict.earlier_transfer != nullptr) {
    finding.message =
        access + " is not ordered after " + describe_earlier(*conflict.earlier_transfer);
    if (conflict.earlier_transfer->staged) finding.severity = Severity::warning;
  } else {
    const Party earlier{*conflict.earlier_launch, conflict.earlier, conflict.earlier_role};
    const bool is_hazard = conflict.cause == Cause::proxy_fence || later.is_asynchronous() ||
                           earlier.is_asynchronous();
    if (is_hazard && conflict.distance != Distance::device) finding.kind = Kind::async_hazard;
    if (conflict.cause == Cause::float_sum) {
      finding.kind = Kind::order_dependent;
      finding.severity = Severity::warning;
    }
    finding.other = earlier.counterpart(conflict.address);
    finding.message = fmt::format(
        "{} {} an earlier {} {}; {}", access,
        conflict.cause == Cause::proxy_fence ? "is in another proxy than" : "is not ordered after",
        earlier.noun(), author_at(conflict.distance), remedy_for(conflict, earlier, running));
  }
  return finding;
}

Finding explain(const TransferConflict& conflict, const events::TensorTable& tensors) {
  const TransferRecord& transfer = conflict.transfer;
  Finding finding{.kind = conflict.frees ? Kind::use_after_free : Kind::race};
  finding.place = tensors.place_of(conflict.address);
  const std::string access = fmt::format("{} {} {}, and is not ordered after", transfer.call,
                                         conflict.frees    ? "frees"
                                         : transfer.writes ? "writes"
                                                           : "reads",
                                         tensors.describe(conflict.address));
  if (conflict.earlier_transfer != nullptr) {
    finding.message = access + " " + describe_earlier(*conflict.earlier_transfer);
    if (conflict.earlier_transfer->staged) finding.severity = Severity::warning;
    return finding;
  }
  // The kernel's access is the only one with a source line.
  const Party earlier{*conflict.earlier_launch, conflict.earlier, conflict.earlier_role};
  const Counterpart access_by_kernel = earlier.counterpart(conflict.address);
  finding.kernel = access_by_kernel.kernel;
  finding.site = access_by_kernel.site;
  finding.threads = access_by_kernel.threads;
  finding.message = fmt::format("{} this {}; {}", access, earlier.noun(), order_streams);
  return finding;
}

}  // namespace tilecheck::check::races
