#include "properties/library/scene.h"

#include <algorithm>
#include <numeric>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

constexpr std::int64_t most_elements = std::int64_t{1} << 38;
constexpr std::int64_t most_values_shown = 32;

std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

void check_shape(const std::string& name, Type type, const Index& shape,
                 const TensorOptions& options) {
  const auto require = [&](bool holds, const char* rule) {
    if (!holds)
      throw Invalid(text("the tensor ", name, ", of shape ", bracketed(shape), ", ", rule));
  };
  require(!shape.empty(), "needs an axis: a scalar has the shape {1}");
  require(std::ranges::min(shape) >= 0, "has a negative extent");
  const Index& physical = options.physical.empty() ? shape : options.physical;
  require(std::ranges::equal(physical, shape, std::greater_equal{}),
          "needs a physical extent for each axis, and none below the logical one");
  require(
      std::accumulate(physical.begin(), physical.end(), 1.0, std::multiplies{}) <= most_elements,
      "is too large");
  require(options.alignment % size_of(type) == 0 &&
              256 % std::max<std::size_t>(options.alignment, 1) == 0,
          "needs an alignment that is a power of two, from its element's size to 256");
  require(options.values.low <= options.values.high, "has values whose low is above their high");
  require(!options.far_rows || (options.strides != Strides::contiguous && shape.size() > 1),
          "needs two axes, and strides that are not contiguous, to have far rows");
  if (const Tensor& table = options.gathered_by) {
    require(table.storage().routed_rows >= 0 && table.storage().routed_rows <= shape.front(),
            "must be gathered by a routing table that names only rows that it has");
  }
  if (const Tensor& table = options.masked_by) {
    require(table.storage().routed_rows >= 0 && table.shape() == shape,
            "must be masked by a routing table of the same shape");
  }
}

std::string values_text(const Storage& tensor) {
  std::string list;
  std::int64_t count = 0;
  tensor.for_each_in_use([&](std::int64_t flat) {
    if (count++ >= most_values_shown) return;
    if (count > 1) list += tensor.shape.size() > 1 && flat % tensor.shape.back() == 0 ? "; " : ", ";
    const double value = decode(tensor.type, tensor.bits_in(tensor.host, flat));
    list += is_integer(tensor.type) ? text(static_cast<std::int64_t>(value)) : text(value);
  });
  return text(count < tensor.elements ? ", in use" : "", ": {", list,
              count > most_values_shown ? ", ...}" : "}");
}

}  // namespace

Choice Scene::choose(const std::string& name, const Sizes& range,
                     const std::function<std::int64_t(Dice&)>& draw) {
  const Choice* settled = made.find(name);
  const Choice* known = settled != nullptr ? settled : given.find(name);
  Choice choice{name, range.min, 0, range};
  if (known != nullptr) {
    choice.value = known->value;
    choice.dropped = known->dropped;
  } else if (given.seed) {
    Dice dice(*given.seed, name);
    choice.value = draw(dice);
  }
  const auto fit = [&](std::int64_t value) {
    return std::clamp(value, range.min, range.max) / range.multiple * range.multiple;
  };
  choice.value = fit(choice.value);
  if (settled == nullptr) made.list.push_back(choice);
  if (variation.forced && variation.forced->name == name)
    choice.value = fit(variation.forced->value);
  return choice;
}

std::int64_t Scene::choose_rarely(const std::string& name, std::int64_t max, int percent) {
  const auto draw = [&](Dice& dice) {
    return max > 0 && dice.chance(percent) ? dice.between(1, max) : 0;
  };
  return choose(name, {0, max, 0}, draw).value;
}

Placement Scene::place(const std::string& name, Type type, const Shape& shape,
                       const TensorOptions& options) {
  const auto vary = [&](bool allowed, const char* what, std::int64_t max, int percent) {
    has_layout_to_vary = has_layout_to_vary || allowed;
    return allowed && !variation.plain_layout ? choose_rarely(name + what, max, percent) : 0;
  };
  const std::size_t rank = shape.size();
  const bool is_free = options.strides == Strides::any;
  const bool pads_rows = options.strides != Strides::contiguous && rank > 1;
  const std::int64_t unit =
      pads_rows ? std::max<std::int64_t>(options.alignment / size_of(type), 1) : 1;
  const std::int64_t padding = vary(pads_rows, ".padding", 9, 60) * unit;
  const bool reversed = vary(is_free && rank > 1, ".reversed", 1, 30) != 0;
  const std::int64_t far = vary(options.far_rows, ".far", 2, 10);

  Placement placement{
      .misalignment = vary(options.alignment != 0, ".offset", 3, 30) * options.alignment,
      .strides = Index(rank),
      .span = 1 + vary(is_free, ".step", 2, 20)};
  bool is_empty = false;
  for (std::size_t depth = 0; depth < rank; ++depth) {
    const std::size_t axis = reversed && far == 0 ? depth : rank - 1 - depth;
    const std::int64_t extent =
        options.physical.empty() ? shape[axis].value : options.physical[axis];
    if (depth == 1 || (depth > 1 && is_free))
      placement.span = round_up(placement.span, unit) + padding;
    const bool is_far = far != 0 && axis == 0 && shape[0].value > 1;
    if (is_far) {
      const std::int64_t reach = std::int64_t{1} << (30 + far);
      placement.span = std::max(placement.span, round_up(reach / (shape[0].value - 1) + 1, unit));
    }
    placement.strides[axis] = placement.span;
    // Nothing is allocated after the last of the far rows, which would double the size.
    placement.span = is_far
                         ? placement.span * (extent - 1) +
                               placement.strides[1] *
                                   (options.physical.empty() ? shape[1].value : options.physical[1])
                         : placement.span * extent;
    is_empty = is_empty || extent == 0;
  }
  if (is_empty) placement.span = 0;
  return placement;
}

Storage& Scene::add(const std::string& name, Role role, Type type, const Shape& shape,
                    const TensorOptions& options) {
  if (std::ranges::any_of(tensors, [&](const auto& other) { return other->name == name; })) {
    throw Invalid(text("two tensors have the name ", name));
  }
  check_shape(name, type, {shape.begin(), shape.end()}, options);
  return *tensors.emplace_back(std::make_shared<Storage>(name, role, type, shape, options,
                                                         place(name, type, shape, options)));
}

const Storage& Scene::tensor(const std::string& name) const {
  for (const auto& own : tensors) {
    if (own->name == name) return *own;
  }
  throw Invalid(text("the description declares ", name, " in some runs of a case, but not in all"));
}

void Scene::show(View view) const {
  for (const auto& own : tensors) own->view = view;
}

std::string Scene::input_text() const {
  std::string line;
  for (const Choice& choice : made.list) {
    if (choice.name.find('.') != std::string::npos) continue;
    const auto label = labels.find(choice.name);
    line += text(line.empty() ? "  " : ", ", choice.name, " = ",
                 label != labels.end() ? label->second : text(choice.value));
  }
  std::string lines = line.empty() ? "" : line + '\n';
  for (const auto& own : tensors) {
    lines += text("  ", own->name, ": ", to_string(own->type), bracketed(own->shape));
    if (own->placement.strides != own->host_strides) {
      lines += text(", strides ", bracketed(own->placement.strides));
    }
    if (own->placement.misalignment != 0) {
      lines += text(", ", own->placement.misalignment, " bytes past alignment");
    }
    if (own->role == Role::input || own->role == Role::in_out) lines += values_text(*own);
    lines += '\n';
  }
  return lines;
}

}  // namespace tilecheck::properties
