#include "sim/events/observer_group.h"

#include <cstddef>

namespace tilecheck::events {

class ObserverGroup::Block final : public BlockObserver {
 public:
  void on_access(const Access& access) override { tell(&BlockObserver::on_access, access); }
  void on_bulk_access(const BulkAccess& access) override {
    tell(&BlockObserver::on_bulk_access, access);
  }
  void on_sync(const Sync& sync) override { tell(&BlockObserver::on_sync, sync); }
  void on_stretch(std::uint32_t warp, std::uint32_t stretch) override {
    tell(&BlockObserver::on_stretch, warp, stretch);
  }
  void on_barrier_arrival(SiteId site, std::uint32_t warp, std::uint32_t barrier,
                          bool waits) override {
    tell(&BlockObserver::on_barrier_arrival, site, warp, barrier, waits);
  }
  void on_barrier_completion(std::uint32_t barrier) override {
    tell(&BlockObserver::on_barrier_completion, barrier);
  }

  std::vector<BlockObserver*> members;  // null for an observer that ignores the block

 private:
  void tell(auto event, const auto&... details) {
    for (BlockObserver* member : members) {
      if (member != nullptr) (member->*event)(details...);
    }
  }
};

ObserverGroup::ObserverGroup() = default;
ObserverGroup::~ObserverGroup() = default;

void ObserverGroup::add(LaunchObserver* observer) {
  if (observer != nullptr) observers_.push_back(observer);
}

LaunchObserver* ObserverGroup::combined() {
  if (observers_.empty()) return nullptr;
  return observers_.size() == 1 ? observers_.front() : this;
}

void ObserverGroup::begin_launch(const LaunchShape& shape, std::span<const Site> sites) {
  for (LaunchObserver* observer : observers_) observer->begin_launch(shape, sites);
}

BlockObserver* ObserverGroup::begin_block(const BlockId& block) {
  Block& group = *(blocks_[block.ordinal] = std::make_unique<Block>());
  BlockObserver* listener = nullptr;
  for (LaunchObserver* observer : observers_) {
    BlockObserver* member = group.members.emplace_back(observer->begin_block(block));
    if (member != nullptr) listener = listener == nullptr ? member : &group;
  }
  return listener;
}

void ObserverGroup::end_block(const BlockId& block, BlockObserver* /*observer*/) {
  const auto ended = blocks_.extract(block.ordinal);
  for (std::size_t i = 0; i < observers_.size(); ++i) {
    observers_[i]->end_block(block, ended.mapped()->members[i]);
  }
}

void ObserverGroup::end_launch() {
  for (LaunchObserver* observer : observers_) observer->end_launch();
}

void ObserverGroup::discard_launch() {
  for (LaunchObserver* observer : observers_) observer->discard_launch();
}

}  // namespace tilecheck::events
