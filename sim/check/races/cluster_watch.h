// The observers of a resident cluster's blocks.
//
// Thousands of blocks may be resident, but most run from start to exit at one go. So a cluster has
// a checker only from its first event to its exit, and the few in use stay in the host's caches.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/check/races/cluster_checker.h"
#include "sim/events/observer.h"

namespace tilecheck::check::races {

// Any host thread may use it, and gets back what it gave.
class CheckerPool {
 public:
  std::unique_ptr<ClusterChecker> take();
  void give_back(std::unique_ptr<ClusterChecker> checker);
  void clear();

 private:
  struct alignas(64) Shelf {
    std::mutex mutex;
    std::vector<std::unique_ptr<ClusterChecker>> checkers;
  };
  Shelf& own_shelf();

  std::array<Shelf, 64> shelves_;
};

class alignas(64) ClusterWatch {
 public:
  explicit ClusterWatch(CheckerPool& pool) : pool_(pool) {}

  void start(RunningLaunch& launch, std::uint64_t cluster);
  [[nodiscard]] events::BlockObserver* observer(std::uint32_t rank) { return &blocks_[rank]; }
  static ClusterWatch& owning(events::BlockObserver& observer) {
    return *static_cast<Block&>(observer).watch;
  }
  // Returns whether everything was checked.
  bool finish(ConflictLog& log);

 private:
  struct Block final : events::BlockObserver {
    void on_access(const events::Access& access) override;
    void on_bulk_access(const events::BulkAccess& access) override;
    void on_sync(const events::Sync& sync) override;
    void on_barrier_arrival(SiteId site, std::uint32_t warp, std::uint32_t barrier,
                            bool waits) override;
    void on_barrier_completion(std::uint32_t barrier) override;

    ClusterWatch* watch = nullptr;
    std::uint32_t rank = 0;
  };

  ClusterChecker& checker() { return checker_ != nullptr ? *checker_ : take_checker(); }
  ClusterChecker& take_checker();
  void return_checker();

  std::unique_ptr<ClusterChecker> checker_;
  CheckerPool& pool_;
  RunningLaunch* launch_ = nullptr;
  std::uint64_t cluster_ = 0;
  bool has_exited_ = false;
  bool checked_everything_ = true;
  ConflictLog log_;
  boost::container::small_vector<Block, 1> blocks_;
};

}  // namespace tilecheck::check::races
