#include "properties/library/choices.h"

#include <rapidcheck/shrink/Shrink.h>

#include <algorithm>
#include <bit>

namespace tilecheck::properties {
namespace {

constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;

std::vector<std::int64_t> edges_of(const Sizes& sizes, std::int64_t tiles) {
  const std::int64_t step = sizes.multiple;
  const std::int64_t whole = tiles * sizes.tile / step * step;
  std::vector<std::int64_t> edges{0, step, sizes.min, whole - step, whole, whole + step, sizes.max};
  std::erase_if(edges, [&](std::int64_t edge) { return edge < sizes.min || edge > sizes.max; });
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  return edges;
}

// Faults of tails come and go with a size, so halving it is not enough.
std::vector<std::int64_t> values_below(const Choice& choice) {
  const auto& [min, max, tile, step] = choice.range;
  std::vector<std::int64_t> values{min, min + step, min + 2 * step};
  if (tile != 0) {
    const std::vector<std::int64_t> edges = edges_of(choice.range, 1);
    values.insert(values.end(), edges.begin(), edges.end());
    values.insert(values.end(),
                  {choice.value % tile, choice.value % tile + tile, choice.value - tile});
  }
  rc::Seq<std::int64_t> halves = rc::shrink::towards(choice.value / step, min / step);
  while (const rc::Maybe<std::int64_t> half = halves.next()) values.push_back(*half * step);
  std::erase_if(values, [&](std::int64_t value) {
    return value < choice.range.min || value >= choice.value || value % choice.range.multiple != 0;
  });
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

}  // namespace

const Choice* Choices::find(const std::string& name) const {
  const auto found = std::ranges::find(list, name, &Choice::name);
  return found != list.end() ? &*found : nullptr;
}

// SplitMix64's finaliser, and FNV-1a. Saved cases depend on both, so neither may change.
std::uint64_t mix(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

std::uint64_t hash_of(const std::string& name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char c : name) hash = (hash ^ c) * 0x100000001B3;
  return hash;
}

Dice::Dice(std::uint64_t seed, const std::string& name) : state_(mix(seed) ^ hash_of(name)) {}

std::int64_t Dice::between(std::int64_t min, std::int64_t max) {
  const std::uint64_t count = static_cast<std::uint64_t>(max) - min + 1;
  const std::uint64_t random = mix(state_ += golden_ratio);
  return static_cast<std::int64_t>(min + (count != 0 ? random % count : random));
}

std::int64_t Dice::size_in(const Sizes& sizes) {
  if (chance(50)) {
    const std::int64_t tiles =
        chance(60) ? 1 : between(1, std::max<std::int64_t>(sizes.max / sizes.tile, 1));
    const std::vector<std::int64_t> edges = edges_of(sizes, tiles);
    const auto any_edge = [&] { return edges[between(0, std::ssize(edges) - 1)]; };
    // An empty tensor tests little else, so it takes two draws to get one.
    const std::int64_t edge = any_edge();
    return edge != 0 || chance(30) ? edge : any_edge();
  }
  const std::int64_t least = std::min(std::max(sizes.min, sizes.multiple), sizes.max);
  const std::int64_t steps = (sizes.max - least) / sizes.multiple;
  const int halvings =
      chance(50) ? 0 : static_cast<int>(between(0, std::bit_width<std::uint64_t>(steps) / 2));
  return least + sizes.multiple * between(0, steps >> halvings);
}

std::vector<Choices> simpler(const Choices& choices, std::size_t place) {
  const Choice& choice = choices.list[place];
  std::vector<Choices> candidates;
  const auto offer = [&](std::int64_t value, std::int64_t dropped) {
    Choice& changed = candidates.emplace_back(Choices{choices.list}).list[place];
    changed.value = value;
    changed.dropped = dropped;
  };
  for (const std::int64_t value : values_below(choice)) {
    offer(value, choice.dropped);
    if (choice.range.tile != 0 && value != 0) offer(value, choice.dropped + choice.value - value);
  }
  if (choice.dropped != 0) offer(choice.value, 0);
  return candidates;
}

}  // namespace tilecheck::properties
