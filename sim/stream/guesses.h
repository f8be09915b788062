// Finds an item of a growing list again, mostly.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace tilecheck::stream {

// A guess is checked before it is used, so none is ever cleared, and a wrong one only costs a
// duplicate.
class Guesses {
 public:
  // The index of an item that `matches`, or else what `add` returns once it has appended one.
  template <class Item, class Matches, class Add>
  std::uint32_t find_or_add(const std::vector<Item>& items, std::uint64_t hash, Matches matches,
                            Add add) {
    // Searching a short list is quicker than touching the table.
    if (items.size() < short_list) {
      for (std::uint32_t index = 0; index < items.size(); ++index) {
        if (matches(items[index])) return index;
      }
      return add();
    }
    // It grows in large steps, since each forgets what it knew.
    if (pairs_.size() < std::min(2 * items.size(), most_pairs)) {
      pairs_.assign(std::min(std::bit_ceil(16 * items.size()), most_pairs), {});
    }
    // Two for each hash, so that two items of one loop cannot keep pushing each other out.
    std::array<std::uint32_t, 2>& pair =
        pairs_[hash * 0x9E3779B97F4A7C15 >> 48 & (pairs_.size() - 1)];
    if (pair[0] < items.size() && matches(items[pair[0]])) return pair[0];
    const std::uint32_t index = pair[1] < items.size() && matches(items[pair[1]]) ? pair[1] : add();
    pair = {index, pair[0]};
    return index;
  }

 private:
  static constexpr std::size_t short_list = 8;
  static constexpr std::size_t most_pairs = 8192;

  std::vector<std::array<std::uint32_t, 2>> pairs_;
};

}  // namespace tilecheck::stream
