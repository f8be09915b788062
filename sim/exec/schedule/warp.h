// One warp: its registers, and the progress of each of its lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/events/observer.h"
#include "sim/exec/ops/op.h"
#include "sim/exec/schedule/async_engine.h"

namespace tilecheck::exec {

class Block;
class DeviceMemory;
struct Routine;

enum class Wait : std::uint8_t {
  none,
  yielded,      // spinning: runs again once no other lane can
  convergence,  // for all live lanes to reach the same op
  collective,   // for the members of a shuffle, vote or the like
  barrier,
  cluster_barrier,
  warpgroup,  // for the other three warps to reach a wgmma
};

// Lanes that are at the same op.
struct LaneGroup {
  const Op* pc = nullptr;
  LaneMask lanes = 0;
  std::uint16_t call_depth = 0;
  Wait wait = Wait::none;
};

// What a lane needs to return from a call.
struct CallRecord {
  const Op* call = nullptr;
  const Routine* callee = nullptr;
  std::uint32_t caller_frame = 0;
  std::uint32_t caller_stack_top = 0;
  std::vector<std::uint64_t> saved_registers;  // the callee's, if it was already running
};

// The barrier that some of a warp's lanes have reached. The warp arrives when all have.
struct BarrierRequest {
  LaneMask lanes = 0;
  SiteId site = 0;
  std::uint32_t barrier = 0;
  std::uint32_t threads = 0;  // 0 for the whole block
  bool waits = true;
  std::uint32_t true_predicates = 0;
};

// The `active` lanes run; the others are set aside in groups. Of the groups that can run, the one
// deepest in calls and then earliest in the program goes first, so that lanes reconverge.
class alignas(64) Warp {
 public:
  enum class State : std::uint8_t { ready, blocked, awaiting_commit, finished };

  void start(const Op* entry, LaneMask lanes);
  // Runs about `instructions` instructions, and returns how many it ran. With 0 it runs to the next
  // branch or wait.
  std::int32_t take_turn(std::int32_t instructions);

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] LaneMask alive() const { return alive_; }
  // These two, while it is ready.
  [[nodiscard]] const Op* pc() const { return pc_; }
  [[nodiscard]] LaneMask active() const { return active_; }
  // Whether its last turn was cut short by a poll.
  [[nodiscard]] bool polled() const { return penalties_ != 0; }
  [[nodiscard]] bool diverged() const { return group_count_ != 0; }
  [[nodiscard]] std::span<const LaneGroup> waiting_groups() const {
    return {groups_.data(), group_count_};
  }

  void charge(std::int32_t instructions) { budget_ -= instructions; }
  // A wait has failed: the turn ends at the next branch.
  void yield() { note_poll(budget_ > 0 ? budget_ : 0); }
  // The warp has read something that it may be spinning on: its turn gets shorter.
  static constexpr std::int32_t poll_penalty = 256;
  void note_poll(std::int32_t penalty = poll_penalty) {
    polled_ = true;
    budget_ -= penalty;
    penalties_ += penalty;
  }

  // For control handlers. set_aside and exit take lanes out of the active ones; continue_at sends
  // the rest to `pc`, and returns what the handler must return.
  void set_aside(LaneMask lanes, const Op* pc, Wait wait = Wait::none, int calls_entered = 0);
  void exit(LaneMask lanes);
  const Op* continue_at(const Op* pc) {
    return group_count_ == 0 && active_ != 0 ? pc : choose_group(pc);
  }
  const Op* stop_until_commit(const Op* op);
  const Op* wait_for_members(const Op* op, LaneMask lanes);
  // Lets the lanes that wait for this go on.
  void release(Wait wait);
  // Between turns: the active lanes stand back until no others can run.
  void give_way_to_other_lanes();

  // Set once, by the block.
  const std::byte* constants = nullptr;  // their end
  std::byte* registers = nullptr;
  const DeviceMemory* memory = nullptr;
  Block* block = nullptr;
  events::BlockObserver* observer = nullptr;
  std::byte* stacks = nullptr;  // local memory, lane after lane
  std::uint32_t index = 0;      // in its block
  // True between rounds, when this warp alone runs and strong accesses may take effect.
  bool committing = false;

 private:
  const Op* choose_group(const Op* pc);
  const Op* activate_best_group();
  void resolve_waits();
  [[nodiscard]] std::span<LaneGroup> groups() { return {groups_.data(), group_count_}; }
  void add_group(const LaneGroup& added);
  void drop_empty_groups();

  State state_ = State::finished;
  bool polled_ = false;
  std::uint8_t spinning_turns_ = 0;
  std::uint16_t call_depth_ = 0;
  LaneMask active_ = 0;
  LaneMask alive_ = 0;
  std::int32_t budget_ = 0;
  std::int32_t penalties_ = 0;
  std::uint32_t group_count_ = 0;
  const Op* pc_ = nullptr;
  bool waits_changed_ = false;
  std::array<LaneGroup, warp_size> groups_{};

 public:
  BarrierRequest barrier_request;
  std::uint32_t barrier_true_predicates = 0;  // of the barrier that last released it
  std::uint32_t barrier_threads = 0;
  LaneMask cluster_arrived = 0;   // lanes that have arrived in the cluster barrier's current phase
  LaneMask cluster_wait_due = 0;  // lanes that have arrived there, and not yet waited

  std::array<std::uint32_t, warp_size> stack_top{};
  std::vector<std::vector<CallRecord>> calls;  // for each lane, if the program has calls

  CommitGroups copy_groups;                 // cp.async
  CommitGroups bulk_groups;                 // cp.async.bulk
  CommitGroups bulk_read_groups;            // the same, as far as reading the source
  CommitGroups matrix_groups;               // wgmma
  std::vector<std::uint64_t> matrix_loans;  // see passes/matrix_loans.h
};

}  // namespace tilecheck::exec
