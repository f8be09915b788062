// Follows the events of one cluster's blocks. A launch without clusters has one block in each.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "sim/check/races/access_check.h"
#include "sim/check/races/flags.h"
#include "sim/check/races/shared_shadow.h"
#include "sim/events/observer.h"

namespace tilecheck::check::races {

// A block takes one when it first uses shared memory and returns it as it exits, so that the few
// in use stay in the host's cache.
class SharedShadowPool {
 public:
  std::unique_ptr<SharedShadow> take();
  void give_back(std::unique_ptr<SharedShadow> shadow);
  void clear() { spares_.clear(); }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<SharedShadow>> spares_;
};

// It is started again for each cluster that it follows.
class ClusterChecker {
 public:
  explicit ClusterChecker(SharedShadowPool& pool) : pool_(pool) {}

  void start(RunningLaunch& launch, std::uint64_t cluster);
  [[nodiscard]] events::BlockObserver* observer(std::uint32_t rank) { return &blocks_[rank]; }
  static ClusterChecker& owning(events::BlockObserver& observer) {
    return *static_cast<Block&>(observer).cluster;
  }
  // Returns false if a count of barriers or synchronisations went beyond what a cell holds.
  bool finish(ConflictLog& log);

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

  struct Block final : events::BlockObserver {
    void on_access(const events::Access& access) override;
    void on_bulk_access(const events::BulkAccess& access) override;
    void on_sync(const events::Sync& sync) override;
    void on_barrier_arrival(SiteId site, std::uint32_t warp, std::uint32_t barrier,
                            bool waits) override;
    void on_barrier_completion(std::uint32_t barrier) override;

    ClusterChecker* cluster = nullptr;
    WarpOrder* warps = nullptr;
    std::uint32_t rank = 0;
    std::uint32_t live_warps = 0;  // a mask
    std::uint32_t cluster_phases_awaited = 0;
    std::unique_ptr<SharedShadow> shared;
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
  void check_bulk_access(Block& block, const events::BulkAccess& access);
  Accessor accessor_of(Cell cell, events::Space space, const events::AccessMode& mode,
                       const WarpOrder& warp);
  void visit(AccessCheck& check, const Accessor& accessor, Block& block, std::uint64_t address,
             std::uint64_t bytes, Cell lanes);
  Cell cell_of(WarpOrder& warp, SiteId site, events::Completion completion, std::uint32_t barrier);
  SharedShadow& shared_of(Block& block);

  // cluster_checker.cpp
  void synchronise(Block& block, const events::Sync& sync);
  void complete_barrier(Block& block, std::uint32_t index);
  void arrive_at_cluster(WarpOrder& warp, const events::Sync& sync);
  void complete_cluster_barrier();
  // `warps` is a mask, which may have bits beyond the block's.
  void release_warps(const Block& block, std::uint32_t warps, Gathering& gathering) const;
  Mbarrier& use_mbarrier(Block& block, WarpOrder& warp, const events::Sync& sync, bool by_copy);
  void note_visit(Block& owner, Cause cause, const Accessor& accessor, std::uint64_t address);
  void exit(Block& block);
  Block& owner_of(std::uint64_t address) { return blocks_[address >> 24]; }
  [[nodiscard]] const CellFormat& format() const { return launch_->format(); }

  SharedShadowPool& pool_;
  RunningLaunch* launch_ = nullptr;
  Cell first_ = 0;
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
