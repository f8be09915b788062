#include "properties/library/contents.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "properties/library/choices.h"

namespace tilecheck::properties {
namespace {

// Where an element was before any size shrank.
struct Origin {
  std::uint64_t own = 0;   // a hash of its index
  std::uint64_t pair = 0;  // one that it shares with its neighbour along each axis
  bool is_odd = false;     // which tells it from that neighbour
  std::uint64_t row = 0;   // a hash of its first coordinate
};

Origin origin_of(const Storage& tensor, std::int64_t flat, std::uint64_t seed) {
  Origin origin{seed, ~seed};
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const std::uint64_t place =
        flat / tensor.host_strides[axis] % tensor.shape[axis] + tensor.sizes[axis].dropped;
    origin.own = mix(origin.own + place + 1);
    origin.pair = mix(origin.pair + place / 2 + 1);
    origin.is_odd ^= place % 2 != 0;
    if (axis == 0) origin.row = mix(~origin.own);
  }
  return origin;
}

// From 0 up to 1. It leaves the low bits for other uses.
double fraction_of(std::uint64_t hash) { return static_cast<double>(hash >> 11) * 0x1p-53; }

Bits non_finite(Type type, std::uint64_t hash) {
  const Bits sign = hash / 16 % 2 * sign_bit(type);
  const std::array kinds{encode(type, NAN), sign | (largest_finite(type) + 1),
                         sign | largest_finite(type)};
  return kinds[hash / 32 % kinds.size()];
}

Bits value_at(Type type, const Values& values, Flavour flavour, const Origin& origin) {
  const std::uint64_t hash = origin.own;
  const auto within = [&](std::uint64_t from) {
    return values.low * (1 - fraction_of(from)) + values.high * fraction_of(from);
  };
  const auto clamped = [&](double value) {
    return encode(type, std::clamp(value, values.low, values.high));
  };
  if (flavour == Flavour::any_bits) return hash;
  if (flavour == Flavour::whole || is_integer(type)) return clamped(std::round(within(hash)) + 0.0);
  if (flavour == Flavour::uniform) return clamped(within(hash));
  if (flavour == Flavour::non_finite && hash % 16 == 0) return non_finite(type, hash);
  if (hash % 16 == 1 || hash % 16 == 2) {
    const Bits tiny = hash % 16 == 1 ? 0 : (hash >> 8) % largest_subnormal(type) + 1;
    return clamped(decode(type, tiny | hash / 16 % 2 * sign_bit(type)));
  }
  const double magnitude = std::ldexp(within(origin.pair), -static_cast<int>(origin.pair % 8));
  return clamped(origin.is_odd && values.low < 0 && values.high > 0 ? -magnitude : magnitude);
}

// A different row for each place below `rows`; none for any other.
std::optional<std::int64_t> shuffled(std::int64_t place, std::int64_t rows, std::uint64_t hash) {
  if (place >= rows) return std::nullopt;
  auto step = static_cast<std::int64_t>(mix(hash) % std::min<std::int64_t>(rows, 1 << 20)) + 1;
  while (std::gcd(step, rows) != 1) ++step;
  // The first row and the last are where faults show, so they come first more than their share.
  const std::uint64_t first = hash % 4 == 0 ? hash / 4 % 2 * (rows - 1) : hash / 4 % rows;
  return static_cast<std::int64_t>((first + place * step) % rows);
}

std::optional<std::int64_t> row_of(const Storage& table, std::int64_t flat, const Routes& routes,
                                   const Origin& origin, std::uint64_t seed) {
  const std::int64_t width = table.host_strides.front();
  if (routes.repeats == Repeats::never) {
    return shuffled(flat + table.sizes.front().dropped * width, table.routed_rows, mix(seed));
  }
  const bool is_by_row = routes.repeats == Repeats::not_in_a_row;
  const std::uint64_t hash = mix(is_by_row ? origin.row : origin.own);
  return shuffled(is_by_row ? flat % width : 0, table.routed_rows,
                  routes.crowded ? mix(seed + hash % 2) : hash);
}

}  // namespace

void fill_values(const Storage& tensor, Flavour flavour, std::uint64_t seed) {
  tensor.for_each_in_use([&](std::int64_t flat) {
    tensor.set_bits(
        flat, value_at(tensor.type, tensor.options.values, flavour, origin_of(tensor, flat, seed)));
  });
}

bool fill_routing(const Storage& table, const Routes& routes, std::uint64_t seed) {
  bool had_enough_rows = true;
  table.for_each_in_use([&](std::int64_t flat) {
    const Origin origin = origin_of(table, flat, seed);
    const bool is_sentinel =
        routes.pattern == SentinelPattern::all ||
        (routes.pattern == SentinelPattern::whole_rows && origin.row % 2 == 0) ||
        (routes.pattern == SentinelPattern::some && origin.own % 3 == 0);
    const std::optional<std::int64_t> row =
        is_sentinel ? routes.sentinel : row_of(table, flat, routes, origin, seed);
    had_enough_rows = had_enough_rows && row.has_value();
    table.set_bits(flat, static_cast<Bits>(row.value_or(routes.sentinel)));
  });
  return had_enough_rows;
}

}  // namespace tilecheck::properties
