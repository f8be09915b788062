// Follows the events of one cluster's blocks. A launch without clusters has one block in each.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/check/races/access_check.h"
#include "sim/check/races/flags.h"
#include "sim/check/races/shared_shadow.h"
#include "sim/events/sync.h"

namespace tilecheck::check::races {

// It is started again for each cluster that it follows. Blocks are named by their rank.
class ClusterChecker {
 public:
  void start(RunningLaunch& launch, std::uint64_t cluster);
  [[nodiscard]] bool have_all_exited() const { return live_blocks_ == 0; }
  // Returns false if a count of barriers or synchronisations went beyond what a cell holds.
  bool finish(ConflictLog& log);

  void on_access(std::uint32_t rank, const events::Access& access) {
    const bool is_plain = access.mode.order == events::Order::weak && !access.mode.asynchronous;
    Block& block = blocks_[rank];
    WarpOrder& warp = block.warps[access.warp];
    if (is_plain && warp.now() <= last_time_) [[likely]] {
      const Cell cell = first_ + format_.pack(warp.number(), warp.touch(), access.site);
      if (access.space == events::Space::shared) {
        if (access.mode.kind == events::AccessKind::load && lists_reads_ &&
            block.shared.try_to_list(access, cell, warp.views()[0].own.all))
          return;
      } else if (access.space == events::Space::global && try_unshared_access(access, cell)) {
        return;
      }
    }
    check_access(block, access);
  }
  void on_bulk_access(std::uint32_t rank, const events::BulkAccess& access);
  void on_sync(std::uint32_t rank, const events::Sync& sync);
  void on_barrier_arrival(std::uint32_t rank, std::uint32_t warp, std::uint32_t barrier,
                          bool waits);
  void on_barrier_completion(std::uint32_t rank, std::uint32_t index);

 private:
  // An access that must be over when a block exits.
  struct Obligation {
    Conflict conflict;
    std::uint32_t cluster_phase = 0;  // a wait for this phase of the cluster's barrier covers it
  };

  struct Barrier {
    Gathering gathering;
    std::uint32_t arrived_warps = 0;  // masks
    std::uint32_t waiting_warps = 0;
  };

  struct Block {
    WarpOrder* warps = nullptr;
    std::uint32_t rank = 0;
    std::uint32_t live_warps = 0;  // a mask
    std::uint32_t cluster_phases_awaited = 0;
    SharedShadow shared;
    std::vector<Barrier> barriers;
    std::vector<Obligation> obligations;  // the latest for each actor
  };

  struct Mbarrier {
    Gathering gathering;
    SharedKnowledge completed;
    Time phase = 1;
    Actor actor = 0;  // once a copy has used it
    Cell initialised = 0;
    std::uint32_t cluster_phase = 0;  // in which it was
  };

  // cluster_accesses.cpp
  void check_access(Block& block, const events::Access& access);
  bool try_unshared_access(const events::Access& access, Cell cell);
  Accessor accessor_of(Cell cell, events::Space space, const events::AccessMode& mode,
                       const WarpOrder& warp);
  void visit(AccessCheck& check, const Accessor& accessor, Block& block, std::uint64_t address,
             std::uint64_t bytes, Cell lanes);
  Cell cell_of(WarpOrder& warp, SiteId site, events::Completion completion, std::uint32_t barrier);

  // cluster_checker.cpp
  void arrive_at_cluster(WarpOrder& warp, const events::Sync& sync);
  void complete_cluster_barrier();
  // `warps` is a mask, which may have bits beyond the block's.
  void release_warps(const Block& block, std::uint32_t warps, Gathering& gathering) const;
  Mbarrier& use_mbarrier(Block& block, WarpOrder& warp, const events::Sync& sync, bool by_copy);
  void note_visit(Block& owner, Cause cause, const Accessor& accessor, std::uint64_t address);
  void exit(Block& block);
  Block& owner_of(std::uint64_t address) { return blocks_[address >> events::shared_rank_shift]; }
  [[nodiscard]] const CellFormat& format() const { return format_; }

  RunningLaunch* launch_ = nullptr;
  CellFormat format_;
  Cell first_ = 0;
  Time last_time_ = 0;
  std::uint32_t live_blocks_ = 0;
  bool lists_reads_ = false;  // which only a block that is alone in its cluster can
  bool overflowed_ = false;
  std::vector<Block> blocks_;
  std::vector<WarpOrder> warps_;
  ClusterNotes notes_;
  Flags flags_;

  std::unordered_map<std::uint32_t, Mbarrier> mbarriers_;
  std::uint32_t barrier_slots_ = 0;

  Gathering cluster_gathering_;
  SharedKnowledge cluster_completed_;
  std::uint32_t cluster_phase_ = 0;
  std::vector<LaneMask> cluster_arrivals_;  // for each warp, in this phase
};

}  // namespace tilecheck::check::races
