// All that tells one case from another: a short list of named numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tilecheck/properties/case.h"

namespace tilecheck::properties {

// Those that the library draws have a dot in their names, as "x.offset" has.
struct Choice {
  std::string name;
  std::int64_t value = 0;
  std::int64_t dropped = 0;  // see Size
  Sizes range{.tile = 0};    // only sizes have a tile
};

struct Choices {
  std::vector<Choice> list;
  // Draws what the list lacks. Without it, that takes its least value.
  std::optional<std::uint64_t> seed{};

  [[nodiscard]] const Choice* find(const std::string& name) const;
};

// The same name and seed always give the same numbers.
class Dice {
 public:
  Dice(std::uint64_t seed, const std::string& name);

  std::int64_t between(std::int64_t min, std::int64_t max);
  bool chance(int percent) { return between(0, 99) < percent; }
  std::int64_t size_in(const Sizes& sizes);

 private:
  std::uint64_t state_;
};

// A bijection that scatters its argument's bits.
std::uint64_t mix(std::uint64_t value);
std::uint64_t hash_of(const std::string& name);

// Lists that are one step simpler in the choice at `place`, the boldest steps first.
std::vector<Choices> simpler(const Choices& choices, std::size_t place);

}  // namespace tilecheck::properties
