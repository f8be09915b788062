// A resident block, its warps, and what they wait for.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/code.h"
#include "sim/memory/hierarchy.h"
#include "sim/memory/requests.h"
#include "sim/stream/trace.h"
#include "sim/timing/code_costs.h"

namespace tilecheck::timing {

class Sm;
struct Block;

// The commit groups of one queue that a warp has not yet waited for.
class Groups {
 public:
  void add_work(Ticks end) { newest_ = std::max(newest_, end); }
  // Of all its work so far.
  [[nodiscard]] Ticks end() const { return newest_; }
  void commit() { ends_[committed_++ % ends_.size()] = newest_; }
  // When all but the newest `groups` are over.
  [[nodiscard]] Ticks end_but_for(std::uint32_t groups) const {
    if (groups >= committed_ || groups >= ends_.size()) return 0;
    return ends_[(committed_ - 1 - groups) % ends_.size()];
  }

 private:
  Ticks newest_ = 0;
  std::uint64_t committed_ = 0;
  std::array<Ticks, 16> ends_{};
};

// An access to global or local memory, from the stream's order until its stage issues it.
struct GatheredAccess {
  std::uint32_t stage = 0;
  std::uint32_t pattern = 0;
  std::int32_t offset = 0;
};

// A device has thousands, so what most kernels use comes first, and stays in few of the host's
// lines.
struct alignas(64) Warp {
  Block* block = nullptr;
  std::span<const std::uint32_t> steps;  // as a stream::WarpStream has them
  Ticks time = 0;
  stream::WarpStream::Position position = 0;
  stream::WarpStream::Position gathered_until = 0;  // accesses before this are in a stretch
  std::uint32_t index = 0;                          // in its block
  std::uint32_t id = 0;                             // in its SM

  // The stretch that it is in, if it is in one.
  const StretchCost* stretch = nullptr;
  std::uint32_t turns = 0;  // of an unrolled loop
  std::uint32_t stage = 0;
  std::uint32_t slices = 0;  // of the stage; none before it has begun
  std::uint32_t slices_done = 0;
  std::uint32_t next_access = 0;
  std::uint32_t words_in_flight = 0;  // of each lane's registers
  Ticks unawaited_use = 0;            // of shared memory, by asynchronous copies
  Ticks own_loads_end = 0;
  Ticks writes_end = 0;
  std::uint32_t loaded_slots = 0;
  std::uint32_t queued_bulk_commits = 0;
  Warp* next_waiter = nullptr;
  std::vector<Groups> groups;  // by Completion; empty until it uses one
  bool awaits_bulk_commit = false;

  boost::container::small_vector<Ticks, 4> shared_use;  // by stage
  boost::container::small_vector<GatheredAccess, 4> accesses;
  std::array<Ticks, events::Stretch::slots> slot_ends{};  // meaningful for the loaded ones

  // Moves `at` to the next step.
  stream::Step read(stream::WarpStream::Position& at) const {
    const std::uint32_t* next = &steps[at];
    const stream::Step step = stream::WarpStream::unpack(next);
    at = next - steps.data();
    return step;
  }
  Groups& groups_of(events::Completion queue) {
    groups.resize(static_cast<std::size_t>(events::Completion::mbarrier) + 1);
    return groups[static_cast<std::size_t>(queue)];
  }
  [[nodiscard]] bool has_access_in_stage() const {
    return next_access != accesses.size() && accesses[next_access].stage <= stage;
  }
};

struct Meeting {
  Ticks time = 0;  // of its latest arrival
  Warp* waiters = nullptr;
};

struct Flag {
  struct Waiter {
    Warp* warp = nullptr;
    std::uint32_t writes = 0;
  };

  std::vector<Ticks> writes;  // when each is seen
  std::vector<Waiter> waiters;
};

// What the SMs share while they run one launch.
struct Launch {
  stream::LaunchRecord record;
  memory::Hierarchy* caches = nullptr;
  std::vector<StretchCost> stretches{};
  std::vector<Flag> flags{};
  memory::Splitter splitter{};
  std::uint32_t resident_warps = 1;
  Ticks start = 0;
  Ticks last_reply = 0;
};

// The blocks in one place.
struct Cluster {
  std::span<Block> blocks;
  std::uint32_t unfinished = 0;  // warps, and work for the copy engines
  Ticks end = 0;
};

// What a pattern's steps do to time.
struct PatternUse {
  memory::AccessPlan plan;
  Ticks shared = 0;         // of shared memory's time
  std::uint32_t words = 0;  // of each lane's registers
  bool is_made = true;      // see events::SiteUse::merged
};

struct RunUse {
  Ticks shared = 0;
  std::uint32_t stage = 0;
  bool is_awaited = true;  // or else it is asynchronous
};

struct Block {
  // Swaps `next` for the stream of the block that was here before.
  void start(stream::BlockStream& next, const Launch& launch, const devices::Timing& timing);

  stream::BlockStream stream;  // its meetings count down as arrivals come
  std::vector<PatternUse> patterns;
  std::vector<RunUse> runs;
  std::vector<Meeting> meetings;
  std::vector<Warp> warps;
  Sm* sm = nullptr;
  Cluster* cluster = nullptr;
  std::uint32_t slot = 0;  // among the device's resident blocks
};

}  // namespace tilecheck::timing
