// Turns one block's events into its stream.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/observer.h"
#include "sim/stream/flag_table.h"
#include "sim/stream/trace.h"

namespace tilecheck::stream {

class BlockRecorder final : public events::BlockObserver {
 public:
  // Starts afresh, in the storage of the block before. `launch` and `flags` outlast the block.
  void begin(const events::BlockId& block, const LaunchRecord& launch, FlagTable& flags);
  // Needed before the first event if the cluster has other blocks. They are listed by rank.
  void join(std::span<BlockRecorder* const> cluster);
  BlockStream& stream() { return stream_; }

  void on_access(const events::Access& access) override;
  void on_bulk_access(const events::BulkAccess& access) override;
  void on_sync(const events::Sync& sync) override;
  void on_stretch(std::uint32_t warp, std::uint32_t stretch) override;
  void on_barrier_arrival(events::SiteId site, std::uint32_t warp, std::uint32_t barrier,
                          bool waits) override;
  void on_barrier_completion(std::uint32_t barrier) override;

 private:
  static constexpr std::uint32_t none = ~0U;

  // The meetings of something that is used again and again.
  struct Phases {
    std::uint32_t open = none;
    std::uint32_t complete = none;
  };
  struct Mbarrier {
    std::uint32_t offset = 0;
    Phases phases;
  };
  // The polling loop that a warp is in, and where the steps of its latest turn begin.
  struct Spin {
    std::uint32_t stretch = none;
    WarpStream::Position start = 0;
  };

  // `pattern.origin` is where this access starts.
  void record(std::uint32_t warp, Pattern pattern, const Scatter* scatter);
  [[nodiscard]] bool can_reuse(std::uint32_t index, const Pattern& pattern,
                               const Scatter* scatter) const;
  bool repeats_shared_access(const events::Access& access);
  std::uint32_t add_pattern(Pattern pattern, const Scatter* scatter);
  void record_flags(const events::Access& access);

  BlockRecorder& owner_of(std::uint32_t shared_address);
  Phases& phases_of(std::uint32_t mbarrier);
  // For phases of this block's. The first returns the step of one more arrival.
  Step arrive(Step::Kind kind, Phases& phases);
  void wait(const Phases& phases, WarpStream& waiter) const;
  void arrive_at_mbarrier(Step::Kind kind, std::uint32_t warp, std::uint32_t mbarrier);

  BlockStream stream_;
  const events::Code* code_ = nullptr;
  FlagTable* flags_ = nullptr;
  std::vector<BlockRecorder*> cluster_;
  std::uint32_t rank_ = 0;
  // Guesses at a pattern's index, by a hash of it. A wrong guess only costs a duplicate.
  std::vector<std::array<std::uint32_t, 2>> recent_patterns_;
  std::array<std::uint32_t, 256> site_patterns_{};  // likewise, by its site
  std::vector<Spin> spins_;                         // for each warp
  std::array<Phases, 16> barriers_{};
  Phases cluster_barrier_;  // only the first block's is used
  std::vector<Mbarrier> mbarriers_;
};

}  // namespace tilecheck::stream
