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
#include "sim/exec/schedule/schedule_random.h"

namespace tilecheck::exec {

// What a cluster has to tell the launch, collected between rounds.
struct ClusterOutput {
  std::optional<Trap> trap;
  FaultLog faults;
  std::string printed;
  std::string assertion_messages;
  std::uint64_t warp_instructions = 0;
  std::uint64_t polls = 0;
};

struct FailedWait {
  SiteId site = 0;
  LaneMask lanes = 0;
  std::uint32_t offset = 0;  // of the mbarrier, in the warp's shared memory
};

// Made once for a launch, and started again for each cluster that runs in it.
class Cluster {
 public:
  static constexpr std::uint64_t cycles_per_clock_read = 64;
  // Toward the step limit, for a turn between rounds or one in which all only wait: about its cost.
  static constexpr std::uint64_t steps_per_poll = 32;

  explicit Cluster(const Launch& launch);

  // `observers` has one entry for each block, or none.
  void start(std::uint64_t ordinal, std::span<events::BlockObserver* const> observers,
             ClusterOutput& output);
  // Runs until the round's instructions are spent, a warp must commit, all only wait, or it ends.
  void run_round();
  // Between rounds: runs the warps that wait to commit.
  void commit();
  // Between rounds: runs one warp to its next branch or wait.
  void step(Warp& warp);
  [[nodiscard]] bool must_commit() const { return must_commit_; }
  [[nodiscard]] std::uint64_t instructions() const { return instructions_; }
  [[nodiscard]] std::uint64_t steps() const { return instructions_ + polls_ * steps_per_poll; }
  [[nodiscard]] bool finished() const { return live_lanes_ == 0 || output_->trap.has_value(); }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(blocks_.size()); }
  [[nodiscard]] Block& block(std::uint32_t rank) { return *blocks_[rank]; }
  [[nodiscard]] ClusterOutput& output() { return *output_; }
  // Stands in for the SM's cycle counter: it grows with the cluster's work, and on every read.
  std::uint64_t read_clock();

  // barrier.cluster
  void arrive(Warp& warp, LaneMask lanes);
  void on_exit(Warp& warp, LaneMask lanes);
  [[nodiscard]] std::string describe_barrier() const;

  AsyncEngine async;
  FailedWait failed_wait;  // the latest

 private:
  void list_warps();
  // Returns whether any could run.
  bool give_each_warp_a_turn();
  void take_turn(Warp& warp, std::int32_t instructions);
  void count_polls(std::uint32_t polls);
  void release_barrier_if_complete();
  template <class Work>
  void catching_traps(Work work);

  const Launch& launch_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Warp*> warps_;  // in the seed's order
  ClusterOutput* output_ = nullptr;
  ScheduleRandom random_{0};
  std::uint64_t instructions_ = 0;
  std::uint64_t polls_ = 0;
  std::uint32_t idle_turns_ = 0;  // in a row
  std::uint64_t clock_reads_ = 0;
  std::uint32_t live_lanes_ = 0;
  std::uint32_t arrived_lanes_ = 0;
  bool must_commit_ = false;
};

}  // namespace tilecheck::exec
