// How checkers and stream builders watch a launch. They never change it.
#pragma once

#include <cstdint>
#include <span>

#include "sim/events/access.h"
#include "sim/events/launch.h"
#include "sim/events/sync.h"

namespace tilecheck::events {

// Called in the block's own order of execution, by one host thread at a time. Different blocks'
// observers run at once.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;
  virtual void on_access(const Access& /*access*/) {}
  virtual void on_bulk_access(const BulkAccess& /*access*/) {}
  virtual void on_sync(const Sync& /*sync*/) {}
  // Lanes of a warp have entered one of the kernel's stretches; see code.h. Only when profiling.
  virtual void on_stretch(std::uint32_t /*warp*/, std::uint32_t /*stretch*/) {}
  // A warp has reached one of the block's 16 barriers. `waits` is false for bar.arrive.
  virtual void on_barrier_arrival(SiteId /*site*/, std::uint32_t /*warp*/,
                                  std::uint32_t /*barrier*/, bool /*waits*/) {}
  // Every warp that arrived since the barrier last completed is released.
  virtual void on_barrier_completion(std::uint32_t /*barrier*/) {}
};

// Called between rounds, by one thread, in an order that depends on the seed alone.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  // The sites last as long as the kernel's module.
  virtual void begin_launch(const LaunchShape& shape, std::span<const Site> sites) = 0;
  // Blocks begin in the order of their ordinals, and end in any order. Every block that begins
  // ends, even when the launch traps. The observer must outlive its block; null ignores the block.
  virtual BlockObserver* begin_block(const BlockId& block) = 0;
  virtual void end_block(const BlockId& block, BlockObserver* observer) = 0;
  virtual void end_launch() = 0;
  // After end_launch: the launch has been undone, and is about to run again.
  virtual void discard_launch() {}
};

}  // namespace tilecheck::events
