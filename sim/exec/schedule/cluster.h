// The blocks that one host thread runs together. A launch without clusters has one block in each.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/exec/ops/faults.h"
#include "sim/exec/schedule/async_engine.h"
#include "sim/exec/schedule/block.h"
#include "sim/exec/schedule/futile_waits.h"
#include "sim/exec/schedule/schedule_random.h"

namespace tilecheck::exec {

// What a cluster has to tell the launch, collected between rounds.
struct ClusterOutput {
  std::optional<Trap> trap;
  FaultLog faults;
  std::string printed;
  std::string assertion_messages;
  std::vector<SiteId> inexact_sites;
  std::uint64_t warp_instructions = 0;
};

// Made once for a launch, and started again for each cluster that runs in it.
class Cluster {
 public:
  static constexpr std::uint64_t cycles_per_clock_read = 64;

  explicit Cluster(const Launch& launch);

  // `observers` has one entry for each block, or none.
  void start(std::uint64_t ordinal, std::span<events::BlockObserver* const> observers,
             ClusterOutput& output);
  // Runs until the round's instructions are spent, a warp must commit, or the cluster ends.
  void run_round();
  // Between rounds: runs the warps that wait to commit.
  void commit();
  [[nodiscard]] bool finished() const { return live_lanes_ == 0 || output_->trap.has_value(); }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(blocks_.size()); }
  [[nodiscard]] Block& block(std::uint32_t rank) { return *blocks_[rank]; }
  [[nodiscard]] ClusterOutput& output() { return *output_; }
  // Stands in for the SM's cycle counter: it grows with the cluster's work, and on every read.
  std::uint64_t read_clock();

  // barrier.cluster
  void arrive(Warp& warp, LaneMask lanes);
  void on_exit(Warp& warp, LaneMask lanes);

  static std::uint32_t number_of(const Warp& warp) {
    constexpr std::uint32_t most_warps_in_a_block = 32;
    return warp.block->rank * most_warps_in_a_block + warp.index;
  }

  AsyncEngine async;
  FutileWaits futile_waits;

 private:
  void list_warps();
  // Returns whether any could run.
  bool give_each_warp_a_turn();
  void take_turn(Warp& warp, std::int32_t instructions);
  void release_barrier_if_complete();
  template <class Work>
  void catching_traps(Work work);

  const Launch& launch_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Warp*> warps_;  // in the seed's order
  ClusterOutput* output_ = nullptr;
  ScheduleRandom random_{0};
  std::uint64_t instructions_ = 0;
  std::uint64_t clock_reads_ = 0;
  std::uint32_t live_lanes_ = 0;
  std::uint32_t arrived_lanes_ = 0;
  bool must_commit_ = false;
};

}  // namespace tilecheck::exec
