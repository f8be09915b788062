#include "sim/events/stray_index.h"

#include <algorithm>
#include <vector>

namespace tilecheck::events {
namespace {

constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;
// No row is this long, so a miss by more is no small index.
constexpr std::int64_t far = std::int64_t{1} << 28;

constexpr const char* minus_one = "; the index looks like -1";
constexpr const char* unsigned_minus_one =
    "; the index looks like -1 or another negative number, after a 32-bit wrap to unsigned";
constexpr const char* wrap = "; the index looks like a 32-bit wrap";

bool is_just_under_a_multiple_of_two_to_32(std::uint64_t value) {
  const auto low = static_cast<std::int32_t>(value);
  return low < 0 && low > -far;
}

}  // namespace

std::string diagnose_index(const Tensor& buffer, std::uint64_t address,
                           std::uint64_t access_bytes) {
  const auto offset = static_cast<std::int64_t>(address - buffer.base);
  const auto bytes = static_cast<std::int64_t>(buffer.bytes);
  if (offset >= 0) {
    if (offset - bytes < far || offset < two_to_32 - far) return {};
    return is_just_under_a_multiple_of_two_to_32(offset) ? unsigned_minus_one : wrap;
  }
  if (offset <= -far) return wrap;
  if (!buffer.dimensions.empty()) {
    const std::vector<std::int64_t> index = buffer.index_of(address);
    return std::ranges::count(index, -1) != 0 ? minus_one : "";
  }
  if (-offset <= static_cast<std::int64_t>(access_bytes)) return minus_one;
  if (-offset > bytes) return {};
  return bytes % -offset == 0
             ? minus_one + (", if rows are " + std::to_string(-offset) + " bytes long")
             : "; the index is negative, as a row of -1 would make it";
}

std::string diagnose_wild_address(std::uint64_t address) {
  return is_just_under_a_multiple_of_two_to_32(address) ? unsigned_minus_one : "";
}

}  // namespace tilecheck::events
