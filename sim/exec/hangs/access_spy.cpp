#include "sim/exec/hangs/access_spy.h"

#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;

const std::byte* host_bytes(const Warp& warp, const events::Access& access, unsigned lane) {
  const std::uint64_t address = access.address(lane);
  switch (access.space) {
    case events::Space::shared: {
      const Block& owner = warp.block->cluster.block(address >> shared_rank_shift);
      return owner.shared - first_shared_offset + (address & shared_offset_mask);
    }
    case events::Space::local:
      return warp.stacks + std::size_t{lane} * warp.block->launch.stack_bytes + address;
    default:
      return warp.memory->translate(address, access.bytes);
  }
}

}  // namespace

class AccessSpy::Forwarder final : public events::BlockObserver {
 public:
  Forwarder(AccessSpy& spy, Block& block)
      : spy_(spy), block_(block), original_(block.warps()[0].observer) {
    for (Warp& warp : block_.warps()) warp.observer = this;
  }
  Forwarder(const Forwarder&) = delete;
  Forwarder& operator=(const Forwarder&) = delete;
  ~Forwarder() override {
    for (Warp& warp : block_.warps()) warp.observer = original_;
  }

  void on_access(const events::Access& access) override {
    spy_.note(block_.warps()[access.warp], access);
    next().on_access(access);
  }
  void on_bulk_access(const events::BulkAccess& access) override { next().on_bulk_access(access); }
  void on_sync(const events::Sync& sync) override { next().on_sync(sync); }
  void on_stretch(std::uint32_t warp, std::uint32_t stretch) override {
    next().on_stretch(warp, stretch);
  }
  void on_barrier_arrival(SiteId site, std::uint32_t warp, std::uint32_t barrier,
                          bool waits) override {
    next().on_barrier_arrival(site, warp, barrier, waits);
  }
  void on_barrier_completion(std::uint32_t barrier) override {
    next().on_barrier_completion(barrier);
  }

 private:
  events::BlockObserver& next() { return original_ != nullptr ? *original_ : nobody_; }

  AccessSpy& spy_;
  Block& block_;
  events::BlockObserver* original_;
  events::BlockObserver nobody_;
};

AccessSpy::AccessSpy(Cluster& cluster, Locations& locations)
    : cluster_(cluster), locations_(locations) {
  for (std::uint32_t rank = 0; rank < cluster_.size(); ++rank) {
    forwarders_.push_back(std::make_unique<Forwarder>(*this, cluster_.block(rank)));
  }
}

AccessSpy::~AccessSpy() = default;

void AccessSpy::note(const Warp& warp, const events::Access& access) {
  const AccessKind kind = access.mode.kind;
  if (kind == AccessKind::prefetch || access.mode.asynchronous) return;
  const bool polls = kind == AccessKind::atomic ||
                     (kind == AccessKind::load && access.mode.order != events::Order::weak);
  const char* previous = nullptr;
  for_each_lane(access.lanes, [&](unsigned lane) {
    const auto* host = reinterpret_cast<const char*>(host_bytes(warp, access, lane));
    if (host == nullptr || host == previous) return;
    const Location fresh{{host, access.bytes}, access.space, access.address(lane)};
    Location& location = locations_.try_emplace({host, access.bytes}, fresh).first->second;
    location.has_changed();
    touched_count += touched[access.site].insert(&location).second ? 1 : 0;
    if (polls && previous == nullptr)
      strong_reads.push_back({access.site, access.lanes, &location});
    previous = host;
  });
}

}  // namespace tilecheck::exec
