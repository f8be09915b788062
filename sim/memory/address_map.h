// Simulated addresses lie far apart; a GPU's physical ones are packed, and caches see those.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "sim/memory/line.h"

namespace tilecheck::memory {

class AddressMap {
 public:
  // Physical addresses start again after 256 GiB, by when the caches have forgotten the first.
  static constexpr std::uint32_t physical_lines = 1U << 31;

  // Virtual pages have 2 MiB, and each goes with the allocation that holds its first byte.
  void add(std::uint64_t address, std::uint64_t bytes);
  void remove(std::uint64_t address);

  // A page outside every allocation is placed when it is first asked for.
  Line translate(std::uint64_t address) {
    const std::uint64_t page = address / page_bytes;
    Translation& recent = recent_[(page + (page >> 19) * 97) % recent_.size()];
    if (recent.page != page) recent = {.page = page, .shift = shift_of(address)};
    return static_cast<Line>((address + recent.shift) / line_bytes % physical_lines);
  }

 private:
  static constexpr std::uint64_t page_bytes = 2 << 20;

  struct Extent {
    std::uint64_t bytes = 0;
    std::uint64_t physical = 0;
  };
  struct Translation {
    std::uint64_t page = ~std::uint64_t{0};
    std::uint64_t shift = 0;  // from virtual to physical
  };

  std::uint64_t shift_of(std::uint64_t address);
  std::uint64_t place(std::uint64_t bytes);

  std::map<std::uint64_t, Extent> allocations_;
  std::map<std::uint64_t, std::uint64_t> other_pages_;
  std::uint64_t next_physical_ = 0;
  std::array<Translation, 1024> recent_{};
};

}  // namespace tilecheck::memory
