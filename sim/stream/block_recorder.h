// Turns one block's events into its stream.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/observer.h"
#include "sim/stream/flag_table.h"
#include "sim/stream/guesses.h"
#include "sim/stream/trace.h"

namespace tilecheck::stream {

class BlockRecorder final : public events::BlockObserver {
 public:
  // Starts afresh, in the storage of the block before. `launch` and `flags` outlast the block.
  void begin(const events::BlockId& block, const LaunchRecord& launch, FlagTable& flags);
  // Needed before the first event if the cluster has other blocks. They are listed by rank.
  void join(std::span<BlockRecorder* const> cluster);
  [[nodiscard]] std::uint64_t ordinal() const { return stream_.block.ordinal; }
  // Of all its events so far.
  BlockStream& stream();
  // A hint to the host: a thousand other blocks have had their turn since it was last used.
  void prepare() const;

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
  struct Warp {
    std::uint32_t run = Run::none;        // that it is making, and that is not yet a step
    std::uint32_t spin = none;            // the polling loop that it is in
    WarpStream::Position spin_start = 0;  // of that loop's latest turn
  };

  // Where the warp's next step goes.
  WarpStream& steps_of(std::uint32_t warp);
  bool repeats_shared_access(const events::Access& access);
  bool repeats_global_access(const events::Access& access);
  void record_other_access(const events::Access& access);
  // `pattern.origin` is where this access starts.
  void record(std::uint32_t warp, Pattern& pattern, const Scatter* scatter);
  void extend_run(std::uint32_t warp, std::uint32_t pattern);
  [[nodiscard]] bool can_reuse(const Pattern& known, const Pattern& pattern,
                               const Scatter* scatter) const;
  [[nodiscard]] std::uint8_t stage_of(const Pattern& pattern) const;
  std::uint32_t add_pattern(const Pattern& pattern, const Scatter* scatter);
  void record_flags(const events::Access& access);

  BlockRecorder& owner_of(std::uint32_t shared_address);
  Phases& phases_of(std::uint32_t mbarrier);
  // For phases of this block's. The first returns the step of one more arrival.
  Step arrive(Step::Kind kind, Phases& phases);
  void wait(const Phases& phases, WarpStream& waiter) const;
  void arrive_at_mbarrier(Step::Kind kind, std::uint32_t warp, std::uint32_t mbarrier);

  BlockStream stream_;
  std::vector<Warp> warps_;
  std::span<const events::SiteUse> uses_;
  const events::Code* code_ = nullptr;
  FlagTable* flags_ = nullptr;
  std::vector<BlockRecorder*> cluster_;
  std::uint32_t rank_ = 0;
  Guesses recent_patterns_;
  Guesses recent_runs_;
  std::array<Phases, 16> barriers_{};
  Phases cluster_barrier_;  // only the first block's is used
  std::vector<Mbarrier> mbarriers_;
  // By site: a guess at the pattern of its next access, or on the chip at the run that it ends.
  std::array<std::uint32_t, 256> latest_{};
};

}  // namespace tilecheck::stream
