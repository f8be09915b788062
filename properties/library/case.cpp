#include "tilecheck/properties/case.h"

#include <algorithm>
#include <cctype>

#include "properties/library/contents.h"
#include "properties/library/scene.h"
#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

std::string checked(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    throw Invalid(text("the name \"", name, "\" must be made of letters, digits and _"));
  }
  return name;
}

// With both ends on a multiple.
Sizes checked(const std::string& name, Sizes sizes) {
  if (sizes.min < 0 || sizes.tile < 1 || sizes.multiple < 1) {
    throw Invalid(text("the size ", name, " needs a min from 0, and a tile and a multiple from 1"));
  }
  const Sizes exact{(sizes.min + sizes.multiple - 1) / sizes.multiple * sizes.multiple,
                    sizes.max / sizes.multiple * sizes.multiple, sizes.tile, sizes.multiple};
  if (sizes.max < 0 || exact.min > exact.max) {
    throw Invalid(text("the size ", name, " can be nothing: no multiple of ", sizes.multiple,
                       " lies from ", sizes.min, " to ", sizes.max));
  }
  return exact;
}

Size size_of(const Choice& choice) {
  Size size(choice.value);
  size.dropped = choice.dropped;
  return size;
}

std::uint64_t seed_of(Scene& scene, const std::string& tensor) {
  return mix(scene.choose_rarely("contents.seed", 999, 100) ^ hash_of(tensor));
}

Tensor filled(Scene& scene, const std::string& name, Role role, Type type, const Shape& shape,
              const TensorOptions& options) {
  Storage& storage = scene.add(checked(name), role, type, shape, options);
  const auto draw = [&](Dice& dice) {
    return options.values.non_finite && dice.chance(25) ? dice.between(3, 4)
                                                        : dice.between(1, 5) / 2 % 3;
  };
  const Flavour last = options.values.non_finite ? Flavour::any_bits : Flavour::cancelling;
  const Choice flavour = scene.choose(name + ".values", {0, static_cast<int>(last), 0}, draw);
  storage.fill = [&storage, kind = static_cast<Flavour>(flavour.value),
                  seed = seed_of(scene, name)] { fill_values(storage, kind, seed); };
  return Tensor(scene.tensors.back());
}

}  // namespace

Size Case::size(const std::string& name, Sizes sizes) {
  const Sizes range = checked(checked(name), sizes);
  return size_of(scene_.choose(name, range, [&](Dice& dice) { return dice.size_in(range); }));
}

Size Case::batch(const std::string& name, Sizes sizes) {
  if (scene_.batch) throw Invalid(text("a case has one batch, and ", name, " is a second"));
  Size rows = size(name, sizes);
  rows.is_batch = true;
  if (scene_.variation.empty_batch) rows.value = 0;
  if (const auto row = scene_.variation.only_row) {
    rows.value = sizes.multiple;
    rows.dropped += *row;
  }
  if (rows.value == 0 || scene_.variation.only_row) label(name, text(rows.value));
  scene_.batch = rows;
  scene_.batch_step = sizes.multiple;
  return rows;
}

Size Case::sparse_rows(const std::string& name, Sizes sizes, std::int64_t row_elements) {
  Size rows = size(name, sizes);
  const std::int64_t far = scene_.choose_rarely(name + ".far", 2, 10);
  if (far == 0 || row_elements <= 0) return rows;
  // A third of them lie beyond the limit that 2^31 sets, and the last few beyond that of 2^32.
  const std::int64_t reach = far == 1 ? std::int64_t{3} << 30 : std::int64_t{1} << 32;
  rows.value += (reach / row_elements / sizes.multiple + 1) * sizes.multiple;
  label(name, text(rows.value));
  return rows;
}

std::int64_t Case::number(const std::string& name, std::int64_t min, std::int64_t max) {
  if (min > max)
    throw Invalid(text("the number ", name, " can be nothing: ", min, " is above ", max));
  const auto draw = [&](Dice& dice) { return dice.between(min, max); };
  return scene_.choose(checked(name), {min, max, 0}, draw).value;
}

bool Case::flag(const std::string& name, int percent) {
  const bool value = scene_.choose_rarely(checked(name), 1, percent) != 0;
  label(name, value ? "true" : "false");
  return value;
}

std::size_t Case::pick_index(const std::string& name, std::size_t count) {
  if (count == 0) throw Invalid(text("the pick ", name, " can be nothing: it has no options"));
  return number(name, 0, static_cast<std::int64_t>(count) - 1);
}

void Case::label(const std::string& name, const std::string& text) { scene_.labels[name] = text; }

void Case::assume(bool condition, const std::string& rule) {
  if (!condition) throw Discarded(rule);
}

Tensor Case::input(const std::string& name, Type type, const Shape& shape,
                   const TensorOptions& options) {
  return filled(scene_, name, Role::input, type, shape, options);
}

Tensor Case::in_out(const std::string& name, Type type, const Shape& shape,
                    const TensorOptions& options) {
  return filled(scene_, name, Role::in_out, type, shape, options);
}

Tensor Case::output(const std::string& name, Type type, const Shape& shape,
                    const TensorOptions& options) {
  scene_.add(checked(name), Role::output, type, shape, options);
  return Tensor(scene_.tensors.back());
}

Tensor Case::workspace(const std::string& name, std::size_t bytes) {
  scene_.add(checked(name), Role::workspace, Type::u8, {bytes}, {});
  return Tensor(scene_.tensors.back());
}

Ragged Case::ragged(const std::string& name, Size rows, Sizes lengths, Type type) {
  // Each length is a draw that shrinks by itself, so with many rows they repeat.
  constexpr std::int64_t most_draws = 64;
  const Sizes range = checked(checked(name), lengths);
  const auto length_of = [&](std::int64_t row) {
    return scene_
        .choose(text(name, ".length", (rows.dropped + row) % most_draws), range,
                [&](Dice& dice) { return dice.size_in(range); })
        .value;
  };
  if (!is_integer(type) || rows < 0) {
    throw Invalid(text("the offsets ", name, " need an integer type, and 0 rows or more"));
  }
  scene_.add(name, Role::input, type, {rows + 1}, {});
  Ragged ragged{Tensor(scene_.tensors.back()), 0};
  for (std::int64_t row = 0; row < rows; ++row) {
    ragged.total.value += length_of(row);
    ragged.offsets.set({row + 1}, static_cast<double>(ragged.total.value));
  }
  assume(ragged.offsets(rows) == static_cast<double>(ragged.total.value),
         text("the offsets ", name, " fit their type"));
  // A row that runs alone keeps its contents.
  const std::int64_t rows_before = rows.is_batch ? scene_.variation.only_row.value_or(0) : 0;
  for (std::int64_t row = -rows_before; row < 0; ++row) ragged.total.dropped += length_of(row);
  return ragged;
}

Tensor Case::routing(const std::string& name, const Shape& shape, std::int64_t rows,
                     const RoutingOptions& options) {
  const std::vector<std::int64_t>& sentinels = options.sentinels;
  const auto fits = [&](std::int64_t value) {
    const auto number = static_cast<double>(value);
    return decode(options.type, encode(options.type, number)) == number;
  };
  const auto is_sound = [&](std::int64_t value) {
    return fits(value) && (value < 0 || value >= rows);
  };
  // Sparse rows may outgrow the type.
  assume(!is_integer(options.type) || rows < 1 || fits(rows),
         text("the rows of ", name, " fit its type"));
  if (!is_integer(options.type) || rows < 0 || !std::ranges::all_of(sentinels, is_sound)) {
    throw Invalid(text("the routing table ", name,
                       " needs an integer type, and sentinels that fit it and are none of its ",
                       rows, " rows"));
  }
  Storage& table = scene_.add(checked(name), Role::input, options.type, shape, {});
  table.routed_rows = rows;

  Routes routes{.repeats = options.repeats,
                .crowded = scene_.choose_rarely(name + ".crowded", 1, 25) != 0};
  if (!sentinels.empty()) {
    const auto draw = [](Dice& dice) {
      return dice.chance(60) ? dice.between(0, 1) : dice.between(1, 3);
    };
    routes.pattern =
        static_cast<SentinelPattern>(scene_.choose(name + ".sentinels", {0, 3, 0}, draw).value);
    const std::size_t which =
        scene_.choose_rarely(name + ".sentinel", std::ssize(sentinels) - 1, 50);
    routes.sentinel =
        sentinels[(which + (scene_.variation.other_sentinel ? 1 : 0)) % sentinels.size()];
  }
  const bool had_enough_rows = fill_routing(table, routes, seed_of(scene_, name));
  assume(had_enough_rows || !sentinels.empty(), text(name, " has a row for each of its slots"));
  return Tensor(scene_.tensors.back());
}

}  // namespace tilecheck::properties
