// What inputs hold. An element depends on its tensor's seed and its own index alone, so it stays as
// it is while the tensor shrinks, or takes another layout.
#pragma once

#include <cstdint>

#include "properties/library/storage.h"

namespace tilecheck::properties {

// Both lists begin with the simplest. Saved cases hold their numbers, so they only grow.
enum class Flavour : std::uint8_t { whole, uniform, cancelling, non_finite, any_bits };
enum class SentinelPattern : std::uint8_t { none, some, whole_rows, all };

void fill_values(const Storage& tensor, Flavour flavour, std::uint64_t seed);

struct Routes {
  SentinelPattern pattern = SentinelPattern::none;
  std::int64_t sentinel = -1;
  Repeats repeats = Repeats::anywhere;
  bool crowded = false;  // a few rows get most of the slots
};

// False if it took a sentinel because there were too few rows.
bool fill_routing(const Storage& table, const Routes& routes, std::uint64_t seed);

}  // namespace tilecheck::properties
