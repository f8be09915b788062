// Turns one block's events into its stream.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/events/observer.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::stream {

class BlockRecorder final : public events::BlockObserver {
 public:
  // Starts afresh, in the storage of the block before. `sites` is how many the kernel has.
  void begin(const events::BlockId& block, std::uint32_t warps, std::size_t sites);
  BlockStream& stream() { return stream_; }

  void on_access(const events::Access& access) override;
  void on_bulk_access(const events::BulkAccess& access) override;
  void on_barrier_arrival(events::SiteId site, std::uint32_t warp, std::uint32_t barrier,
                          bool waits) override;
  void on_barrier_completion(std::uint32_t barrier) override;

 private:
  static constexpr std::uint32_t none = ~0U;

  // `pattern.origin` is where this access starts.
  void record(std::uint32_t warp, Pattern pattern, const Scatter* scatter);
  [[nodiscard]] bool can_reuse(std::uint32_t index, const Pattern& pattern,
                               const Scatter* scatter) const;

  BlockStream stream_;
  // Guesses at a pattern's index, by a hash of it. A wrong guess only costs a duplicate.
  std::vector<std::uint32_t> recent_patterns_;
  std::vector<Step> last_steps_;  // for each warp
  std::array<std::uint32_t, 16> open_meetings_{};
};

}  // namespace tilecheck::stream
