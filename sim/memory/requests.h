// What the steps of a stream ask of L1 and of shared memory.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/memory/coalescer.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::memory {

// Where a warp's local memory lies.
struct LocalPlace {
  std::uint32_t warp = 0;  // among the resident ones
  std::uint32_t resident_warps = 1;
};

// Replaces `requests` with those of a global, local or bulk access that starts at `start`.
void line_requests(const stream::BlockStream& block, const stream::Pattern& pattern,
                   std::uint64_t start, LocalPlace local, std::vector<LineRequest>& requests);

// Of an access to shared memory. `merged` is that of its events::SiteUse.
struct SharedPasses {
  std::uint32_t passes = 0;
  std::uint32_t conflicts = 0;  // among them
};
SharedPasses shared_passes(const stream::BlockStream& block, const stream::Pattern& pattern,
                           unsigned merged = 1);

}  // namespace tilecheck::memory
