// One block on an SM, part of the way through its stream.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/memory/coalescer.h"
#include "sim/memory/counters.h"
#include "sim/memory/hierarchy.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::memory {

// What the blocks of a launch replay into.
struct ReplayContext {
  Hierarchy& hierarchy;
  Counters counters{};
  std::uint32_t resident_blocks = 1;
  std::vector<LineRequest> requests{};  // scratch
};

class ResidentBlock {
 public:
  // Swaps `stream` for that of the block which was here before. `slot` is below resident_blocks.
  void start(stream::BlockStream& stream, std::uint32_t sm, std::uint32_t slot);

  // Each warp issues the accesses that it can have in flight at once. False once all have ended.
  bool take_turn(ReplayContext& context);

 private:
  static constexpr std::uint32_t none = ~0U;

  struct Warp {
    stream::WarpStream::Position position = 0;
    std::uint32_t awaited_meeting = none;
  };

  void issue_burst(std::uint32_t warp, ReplayContext& context);
  void issue(const stream::Pattern& pattern, std::uint64_t start, std::uint32_t warp,
             ReplayContext& context) const;
  std::uint32_t load_conflicts(std::uint32_t pattern);
  [[nodiscard]] events::Access expand(const stream::Pattern& pattern, std::uint64_t start,
                                      stream::Scatter& addresses) const;

  stream::BlockStream stream_;  // its meetings count down as warps arrive
  std::vector<Warp> warps_;
  std::vector<std::uint32_t> conflicts_;  // by pattern; none until it is first needed
  std::uint32_t sm_ = 0;
  std::uint32_t slot_ = 0;
};

}  // namespace tilecheck::memory
