#include "sim/memory/banks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace tilecheck::memory {
namespace {

using events::warp_size;

constexpr unsigned banks = 32;
constexpr unsigned word_bytes = 4;

bool is_active(const events::Access& access, unsigned lane) {
  return (access.lanes >> lane & 1) != 0;
}

bool lanes_pair_up(const events::Access& access, unsigned distance) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (is_active(access, lane) && is_active(access, lane ^ distance) &&
        access.address(lane) != access.address(lane ^ distance)) {
      return false;
    }
  }
  return true;
}

// Lanes are aligned to their width, so two that meet in one bank meet in all of theirs, and the
// first word of each is enough to look at.
unsigned conflicts_among(const events::Access& access, unsigned first_lane, unsigned lanes) {
  std::array<std::uint64_t, warp_size> words{};
  std::array<std::uint8_t, banks> depth{};
  auto* end = words.begin();
  unsigned conflicts = 0;
  for (unsigned lane = first_lane; lane < first_lane + lanes; ++lane) {
    if (!is_active(access, lane)) continue;
    const std::uint64_t word = access.address(lane) / word_bytes;
    std::uint8_t& in_bank = depth[word % banks];
    if (in_bank != 0 && std::find(words.begin(), end, word) != end) continue;  // a broadcast
    *end++ = word;
    conflicts = std::max<unsigned>(conflicts, in_bank++);
  }
  return conflicts;
}

// A pass moves 128 bytes, so wide lanes go half or a quarter of the warp at a time, and only the
// lanes of one group can conflict. Groups are twice as large when neighbours want the same address.
unsigned lanes_in_group(const events::Access& access) {
  const unsigned group = warp_size / std::bit_floor(std::clamp(access.bytes / word_bytes, 1U, 4U));
  const bool paired = group < warp_size && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2));
  return paired ? 2 * group : group;
}

}  // namespace

unsigned least_passes(const events::Access& access) { return warp_size / lanes_in_group(access); }

unsigned bank_conflicts(const events::Access& access) {
  const bool is_line = access.stride == access.bytes && access.bytes <= word_bytes;
  if (access.scattered == nullptr && (access.stride == 0 || is_line)) return 0;
  const unsigned group = lanes_in_group(access);
  unsigned conflicts = 0;
  for (unsigned first = 0; first < warp_size; first += group) {
    conflicts += conflicts_among(access, first, group);
  }
  return conflicts;
}

}  // namespace tilecheck::memory
