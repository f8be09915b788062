// Work that completes some time after it is issued: copies and warpgroup matrix products.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "sim/exec/ops/op.h"
#include "sim/exec/schedule/schedule_random.h"

namespace tilecheck::exec {

using Ticket = std::uint64_t;
inline constexpr Ticket no_ticket = 0;

// One for each cluster. Time is counted in warps' turns. The cluster's warps and shared memory
// outlive its work, which may report faults and trap.
class AsyncEngine {
 public:
  void reset(std::uint64_t seed, std::uint32_t longest_delay);

  // Calls work() at a moment that the seed chooses, and not before the work of `after`.
  template <class Function>
  Ticket submit(Function work, Ticket after = no_ticket) {
    return enqueue(std::make_unique<WorkOf<Function>>(std::move(work)), after);
  }
  // Completes the work now, if it is still pending.
  void finish(Ticket ticket);
  void finish_all();
  [[nodiscard]] bool idle() const { return queue_.empty(); }
  // Since it was reset.
  [[nodiscard]] bool was_used() const { return first_ticket_ + queue_.size() != 1; }

  // Whether any pending work that was submitted as a Function passes the test.
  template <class Function, class Test>
  [[nodiscard]] bool any_pending(Test test) const {
    for (const Entry& entry : queue_) {
      const auto* work = dynamic_cast<const WorkOf<Function>*>(entry.work.get());
      if (work != nullptr && test(work->function)) return true;
    }
    return false;
  }

  void tick() {
    if (++now_ >= next_due_) finish_due();
  }

 private:
  struct Work {
    virtual ~Work() = default;
    virtual void complete() = 0;
  };
  template <class Function>
  struct WorkOf final : Work {
    explicit WorkOf(Function&& work) : function(std::move(work)) {}
    void complete() override { function(); }
    Function function;
  };
  struct Entry {
    std::unique_ptr<Work> work;  // null once complete
    std::uint64_t due = 0;
    Ticket after = no_ticket;
  };
  static constexpr std::uint64_t never = ~std::uint64_t{0};

  Ticket enqueue(std::unique_ptr<Work> work, Ticket after);
  [[nodiscard]] Entry* pending(Ticket ticket);
  void finish_due();

  std::deque<Entry> queue_;
  Ticket first_ticket_ = 1;  // of the queue's front
  std::uint64_t now_ = 0;
  std::uint64_t next_due_ = never;
  std::uint32_t longest_delay_ = 1;
  ScheduleRandom random_{0};
};

// The commit groups of one kind of work in one warp. Each lane counts its own groups.
class CommitGroups {
 public:
  void clear();
  void add(Ticket ticket, LaneMask lanes);
  void commit(LaneMask lanes);
  // Completes the work of all but these lanes' `still_pending` newest groups.
  void wait(AsyncEngine& engine, LaneMask lanes, std::uint32_t still_pending);
  // Completes these lanes' work up to and including `last`, committed or not.
  void finish_through(AsyncEngine& engine, LaneMask lanes, Ticket last) {
    std::erase_if(members_, [&](const Member& member) {
      const bool covered = member.ticket <= last && (member.lanes & lanes) != 0;
      if (covered) engine.finish(member.ticket);
      return covered;
    });
  }
  // Completes everything that was added, committed or not.
  void finish_all(AsyncEngine& engine);
  // The newest work that has not been waited for, or no_ticket.
  [[nodiscard]] Ticket newest() const {
    return members_.empty() ? no_ticket : members_.back().ticket;
  }

 private:
  using Counts = std::array<std::uint32_t, warp_size>;
  struct Member {
    Ticket ticket;
    LaneMask lanes;
    Counts group;
  };

  Counts committed_{};
  std::vector<Member> members_;
};

}  // namespace tilecheck::exec
