// One run of a description: what it drew and declared, under one variation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "properties/library/choices.h"
#include "properties/library/storage.h"

namespace tilecheck::properties {

// How a property departs from the case as it was drawn.
struct Variation {
  std::byte poison{0xFF};  // a NaN in every floating-point type, and -1 in the signed ones
  std::byte output{0xFF};
  std::byte workspace{0xFF};
  bool other_sentinel = false;
  bool plain_layout = false;
  bool empty_batch = false;
  std::optional<std::int64_t> only_row{};  // of the batch
  std::optional<Choice> forced{};
  std::uint64_t other_schedule = 0;
  std::uint32_t sm_count = 0;
  bool requires_determinism = false;
  // Called once the tensors are on the device, to start watching them.
  std::function<void(const Scene&)> watch{};
};

struct Scene {
  Scene(const Choices& given_choices, Choices& made_choices, Variation own_variation)
      : given(given_choices), made(made_choices), variation(std::move(own_variation)) {}

  // The first run of a case settles each value: as given, or else from `draw`.
  Choice choose(const std::string& name, const Sizes& range,
                const std::function<std::int64_t(Dice&)>& draw);
  // From 0 to `max`: 0 but for that share of the draws.
  std::int64_t choose_rarely(const std::string& name, std::int64_t max, int percent);
  Storage& add(const std::string& name, Role role, Type type, const Shape& shape,
               const TensorOptions& options);

  [[nodiscard]] const Storage& tensor(const std::string& name) const;
  void show(View view) const;
  // The choices and the tensors, for a failure.
  [[nodiscard]] std::string input_text() const;

  const Choices& given;
  Choices& made;
  const Variation variation;
  Case description{*this};
  std::vector<std::shared_ptr<Storage>> tensors;
  std::map<std::string, std::string> labels;
  std::optional<Size> batch;
  std::int64_t batch_step = 1;  // the fewest rows that it can have, but for none
  bool has_layout_to_vary = false;

 private:
  Placement place(const std::string& name, Type type, const Shape& shape,
                  const TensorOptions& options);
};

}  // namespace tilecheck::properties
