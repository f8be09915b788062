#include "sim/events/tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace tilecheck::events {
namespace {

template <class Number>
std::string list_of(const std::vector<Number>& numbers, const char* separator) {
  std::string text;
  for (const Number number : numbers) {
    if (!text.empty()) text += separator;
    text += std::to_string(number);
  }
  return text;
}

// Why the tensor cannot lie in that allocation, or nothing.
std::string objection_to(const Tensor& tensor, const Allocation* allocation) {
  if (tensor.element_bytes == 0) return "has elements of 0 bytes";
  const std::optional<std::uint64_t> span = tensor.span_of_elements();
  if (!span) return "has extents and strides whose product overflows";
  if (!tensor.has_nested_strides()) return "has strides that make its rows overlap or interleave";
  if (!tensor.dimensions.empty() && *span > tensor.bytes) {
    return fmt::format("has elements that span {} bytes, and only {} with its padding", *span,
                       tensor.bytes);
  }
  if (allocation == nullptr) return "is not in a live allocation";
  const std::uint64_t offset = tensor.base - allocation->base;
  if (tensor.bytes <= allocation->bytes - offset) return {};
  return fmt::format("is {} bytes at offset {} of an allocation of {} bytes", tensor.bytes, offset,
                     allocation->bytes);
}

}  // namespace

std::string describe(const Tensor& tensor, std::uint64_t address) {
  if (tensor.dimensions.empty()) {
    return fmt::format("offset {} of \"{}\" ({} bytes)",
                       static_cast<std::int64_t>(address - tensor.base), tensor.name, tensor.bytes);
  }
  std::string element =
      fmt::format("element [{}] of \"{}\"", list_of(tensor.index_of(address), ", "), tensor.name);
  if (tensor.elements_around(address).bytes != 0) return element;
  std::vector<std::uint64_t> extents(tensor.dimensions.size());
  std::ranges::transform(tensor.dimensions, extents.begin(), &Tensor::Dimension::extent);
  return fmt::format("{} ({} elements){}", element, list_of(extents, "x"),
                     tensor.holds(address) ? ", in its padding" : "");
}

bool Allocation::is_bounded() const { return std::ranges::any_of(tensors, &Tensor::bounded); }

// Views may overlap, as Q, K and V do in one buffer, and then any of them may allow the access.
ByteRange Allocation::reach(std::uint64_t address, bool writes) const {
  ByteRange best;
  for (const Tensor& tensor : tensors) {
    if (!tensor.holds(address) || (writes && tensor.read_only)) continue;
    const ByteRange range =
        writes ? tensor.elements_around(address) : ByteRange{tensor.base, tensor.bytes};
    if (range.base + range.bytes > best.base + best.bytes) best = range;
  }
  return best;
}

const Tensor* Allocation::tensor_near(std::uint64_t address) const {
  const auto remoteness = [&](const Tensor& tensor) {
    return std::pair(tensor.distance_to(address), tensor.elements_around(address).bytes == 0);
  };
  const auto nearest = std::ranges::min_element(tensors, {}, remoteness);
  if (nearest == tensors.end()) return nullptr;
  return nearest->holds(address) || !holds(address) || is_bounded() ? &*nearest : nullptr;
}

std::uint64_t TensorTable::add_allocation(ByteRange range, std::string name) {
  const std::uint64_t number = name.empty() ? ++allocation_count_ : 0;
  live_[range.base] = {range, number, std::move(name)};
  return number;
}

void TensorTable::remove_allocation(std::uint64_t base) {
  if (const auto removed = live_.extract(base)) tensor_count_ -= removed.mapped().tensors.size();
}

void TensorTable::add_tensor(Tensor tensor) {
  const Allocation* allocation = allocation_at(tensor.base);
  if (const std::string objection = objection_to(tensor, allocation); !objection.empty()) {
    throw std::invalid_argument(fmt::format("the tensor \"{}\" {}", tensor.name, objection));
  }
  remove_tensor(tensor.base);
  live_.at(allocation->base).tensors.push_back(std::move(tensor));
  ++tensor_count_;
}

bool TensorTable::remove_tensor(std::uint64_t base) {
  const Allocation* allocation = allocation_at(base);
  if (allocation == nullptr) return false;
  const std::size_t removed =
      std::erase_if(live_.at(allocation->base).tensors,
                    [&](const Tensor& tensor) { return tensor.base == base; });
  tensor_count_ -= removed;
  return removed != 0;
}

const Allocation* TensorTable::allocation_at(std::uint64_t address) const {
  const auto after = live_.upper_bound(address);
  if (after == live_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return address - allocation.base <= allocation.bytes ? &allocation : nullptr;
}

const Tensor* TensorTable::tensor_at(std::uint64_t address) const {
  const Allocation* allocation = allocation_at(address);
  const Tensor* tensor = allocation != nullptr ? allocation->tensor_near(address) : nullptr;
  return tensor != nullptr && tensor->holds(address) ? tensor : nullptr;
}

// Of several that point into one allocation, none is a fair name for it, unless they are equal.
std::string TensorTable::argument_into(const Allocation& allocation) const {
  const Argument* found = nullptr;
  for (const Argument& argument : arguments_) {
    if (!allocation.holds(argument.value)) continue;
    if (found != nullptr && found->value != argument.value) return {};
    if (found == nullptr) found = &argument;
  }
  if (found == nullptr) return {};
  return found->offset ? fmt::format("argument {} at byte {}", found->number, *found->offset)
                       : fmt::format("argument {}", found->number);
}

std::string TensorTable::label_of(const Allocation& allocation) const {
  if (!allocation.name.empty()) return allocation.name;
  const std::string argument = argument_into(allocation);
  return argument.empty() ? fmt::format("allocation {}", allocation.number) : argument;
}

std::string TensorTable::describe(const Allocation& from, std::uint64_t address) const {
  if (const Tensor* tensor = from.tensor_near(address)) return events::describe(*tensor, address);
  const auto offset = static_cast<std::int64_t>(address - from.base);
  if (!from.name.empty()) {
    return fmt::format("offset {} of \"{}\" ({} bytes)", offset, from.name, from.bytes);
  }
  const std::string argument = argument_into(from);
  return fmt::format("offset {} of allocation {} ({} bytes{}{})", offset, from.number, from.bytes,
                     argument.empty() ? "" : ", ", argument);
}

Place TensorTable::place_of(const Allocation& from, std::uint64_t address) const {
  if (const Tensor* tensor = from.tensor_near(address)) {
    return {tensor->name, static_cast<std::int64_t>(address - tensor->base)};
  }
  return {label_of(from), static_cast<std::int64_t>(address - from.base)};
}

std::string TensorTable::describe(std::uint64_t address) const {
  const Allocation* allocation = allocation_at(address);
  return allocation != nullptr ? describe(*allocation, address) : "memory that is not allocated";
}

std::optional<Place> TensorTable::place_of(std::uint64_t address) const {
  const Allocation* allocation = allocation_at(address);
  return allocation != nullptr ? std::optional(place_of(*allocation, address)) : std::nullopt;
}

}  // namespace tilecheck::events
