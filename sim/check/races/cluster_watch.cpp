#include "sim/check/races/cluster_watch.h"

#include <atomic>
#include <utility>

namespace tilecheck::check::races {
namespace {

// A thread may be given more than it takes, since blocks move between threads.
constexpr std::size_t most_on_a_shelf = 2048;

}  // namespace

CheckerPool::Shelf& CheckerPool::own_shelf() {
  static std::atomic<unsigned> threads = 0;
  thread_local const unsigned number = threads++;
  return shelves_[number % shelves_.size()];
}

std::unique_ptr<ClusterChecker> CheckerPool::take() {
  Shelf& shelf = own_shelf();
  const std::scoped_lock lock(shelf.mutex);
  if (shelf.checkers.empty()) return std::make_unique<ClusterChecker>();
  std::unique_ptr<ClusterChecker> checker = std::move(shelf.checkers.back());
  shelf.checkers.pop_back();
  return checker;
}

void CheckerPool::give_back(std::unique_ptr<ClusterChecker> checker) {
  Shelf& shelf = own_shelf();
  const std::scoped_lock lock(shelf.mutex);
  if (shelf.checkers.size() < most_on_a_shelf) shelf.checkers.push_back(std::move(checker));
}

void CheckerPool::clear() {
  for (Shelf& shelf : shelves_) shelf.checkers.clear();
}

void ClusterWatch::start(RunningLaunch& launch, std::uint64_t cluster) {
  launch_ = &launch;
  cluster_ = cluster;
  has_exited_ = false;
  checked_everything_ = true;
  if (blocks_.size() == launch.record.shape.cluster.count()) return;
  blocks_.resize(launch.record.shape.cluster.count());
  for (std::uint32_t rank = 0; Block& block : blocks_) {
    block.watch = this;
    block.rank = rank++;
  }
}

bool ClusterWatch::finish(ConflictLog& log) {
  if (checker_ != nullptr) return_checker();
  log.absorb(launch_->format(), log_);
  return checked_everything_;
}

ClusterChecker& ClusterWatch::take_checker() {
  checker_ = pool_.take();
  checker_->start(*launch_, cluster_);
  return *checker_;
}

void ClusterWatch::return_checker() {
  checked_everything_ = checker_->finish(log_);
  pool_.give_back(std::move(checker_));
  has_exited_ = true;
}

void ClusterWatch::Block::on_access(const events::Access& access) {
  watch->checker().on_access(rank, access);
}

void ClusterWatch::Block::on_bulk_access(const events::BulkAccess& access) {
  watch->checker().on_bulk_access(rank, access);
}

// Barriers may still complete after the last exit.
void ClusterWatch::Block::on_sync(const events::Sync& sync) {
  if (watch->has_exited_) return;
  ClusterChecker& checker = watch->checker();
  checker.on_sync(rank, sync);
  if (checker.have_all_exited()) watch->return_checker();
}

void ClusterWatch::Block::on_barrier_arrival(SiteId /*site*/, std::uint32_t warp,
                                             std::uint32_t barrier, bool waits) {
  watch->checker().on_barrier_arrival(rank, warp, barrier, waits);
}

void ClusterWatch::Block::on_barrier_completion(std::uint32_t barrier) {
  if (!watch->has_exited_) watch->checker().on_barrier_completion(rank, barrier);
}

}  // namespace tilecheck::check::races
