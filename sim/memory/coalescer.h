// Gathers the bytes of a warp's lanes by line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/events/access.h"
#include "sim/memory/line.h"

namespace tilecheck::memory {

struct LineRequest {
  std::uint64_t address = 0;  // virtual, of the line's first byte
  ByteMask bytes;
};

// Calls `visit(LineRequest)` for each line that the range touches.
template <typename Visit>
void for_each_line(std::uint64_t address, std::uint64_t bytes, Visit visit) {
  while (bytes != 0) {
    const unsigned first = address % line_bytes;
    const auto count = static_cast<unsigned>(std::min<std::uint64_t>(bytes, line_bytes - first));
    if (count == line_bytes) {  // the commonest, and all constants
      visit(LineRequest{.address = address, .bytes = {0, line_bytes}});
    } else {
      visit(LineRequest{.address = address - first, .bytes = {first, count}});
    }
    address += count;
    bytes -= count;
  }
}

// Replaces `requests` with one for each line that a global access touches. Atomics on the same
// bytes cannot share a request.
void coalesce(const events::Access& access, std::vector<LineRequest>& requests);

// Local memory is interleaved: word w of all the lanes of a warp is one line, at
// `base + w * word_stride`.
void coalesce_local(const events::Access& access, std::uint64_t base, std::uint64_t word_stride,
                    std::vector<LineRequest>& requests);

}  // namespace tilecheck::memory
