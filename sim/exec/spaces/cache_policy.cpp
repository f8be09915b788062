#include "sim/exec/spaces/cache_policy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "sim/numerics/special_function_unit.h"

namespace tilecheck::exec {
namespace {

using events::Eviction;

struct Field {
  unsigned first_bit;
  unsigned bits;

  [[nodiscard]] std::uint64_t mask() const { return (1ULL << bits) - 1; }
  [[nodiscard]] std::uint64_t of(std::uint64_t policy) const {
    return policy >> first_bit & mask();
  }
  [[nodiscard]] std::uint64_t holding(std::uint64_t value) const {
    return (value & mask()) << first_bit;
  }
};

constexpr Field sixteenths_less_one{52, 4};
constexpr Field secondary_is_first{56, 1};
constexpr Field primary_priority{57, 2};
constexpr Field is_range{59, 1};
constexpr Field is_policy{60, 1};
constexpr std::array priorities_by_code{Eviction::unchanged, Eviction::first, Eviction::last,
                                        Eviction::normal};

// A range is a run of blocks, in a pattern that repeats every 128 of them.
constexpr unsigned least_block_log2 = 12;
constexpr Field block_count{37, 7};
constexpr Field first_block{44, 7};
constexpr Field block_doublings{52, 4};

std::uint64_t bits_of(Priorities priorities) {
  const auto code =
      std::ranges::find(priorities_by_code, priorities.primary) - priorities_by_code.begin();
  return is_policy.holding(1) | primary_priority.holding(code) |
         secondary_is_first.holding(priorities.secondary == Eviction::first ? 1 : 0);
}

bool is_primary(std::uint64_t policy, std::uint64_t address) {
  if (is_range.of(policy) == 0) {
    const std::uint64_t line = address / 128;
    return line * 0x9E3779B97F4A7C15 >> 60 <= sixteenths_less_one.of(policy);
  }
  const std::uint64_t block = address >> (least_block_log2 + block_doublings.of(policy));
  return ((block - first_block.of(policy)) & first_block.mask()) < block_count.of(policy);
}

}  // namespace

std::uint64_t fractional_policy(Priorities priorities, float fraction) {
  const float sixteenths = std::fmin(std::fmax(std::ceil(16 * fraction), 1.0F), 16.0F);
  return bits_of(priorities) |
         sixteenths_less_one.holding(static_cast<std::uint64_t>(sixteenths) - 1);
}

std::uint64_t range_policy(Priorities priorities, std::uint64_t address,
                           std::uint32_t primary_bytes, std::uint32_t total_bytes) {
  const auto total = std::bit_cast<std::uint32_t>(static_cast<float>(std::max(total_bytes, 1U)));
  const auto total_log2 =
      static_cast<unsigned>(std::ceil(std::bit_cast<float>(numerics::sfu::lg2(total))));
  const unsigned block_log2 =
      std::max(total_log2, least_block_log2 + first_block.bits) - first_block.bits;
  const std::uint64_t first = address >> block_log2;
  const std::uint64_t end = (address + primary_bytes + (1U << block_log2) - 1) >> block_log2;
  return bits_of(priorities) | is_range.holding(1) |
         block_doublings.holding(block_log2 - least_block_log2) | first_block.holding(first) |
         block_count.holding(std::min(end - first, block_count.mask()));
}

Eviction eviction_of_policy(std::uint64_t policy, std::uint64_t address) {
  if (!is_primary(policy, address)) {
    return secondary_is_first.of(policy) != 0 ? Eviction::first : Eviction::normal;
  }
  const Eviction primary = priorities_by_code[primary_priority.of(policy)];
  return primary == Eviction::unchanged ? Eviction::normal : primary;
}

}  // namespace tilecheck::exec
