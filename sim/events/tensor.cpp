#include "sim/events/tensor.h"

#include <algorithm>
#include <cstddef>

namespace tilecheck::events {
namespace {

// The dimensions that move an address, by falling stride.
std::vector<std::size_t> outermost_first(const std::vector<Tensor::Dimension>& dimensions) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    if (dimensions[i].stride != 0) order.push_back(i);
  }
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    const Tensor::Dimension& x = dimensions[a];
    const Tensor::Dimension& y = dimensions[b];
    if (x.stride != y.stride) return x.stride > y.stride;
    return x.extent != y.extent ? x.extent > y.extent : a < b;
  });
  // The stride of a single entry means nothing, unless it is the outermost and clears the rest.
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const Tensor::Dimension& own = dimensions[order[i]];
    const auto is_cleared = [&](std::size_t inner) {
      return dimensions[inner].stride * dimensions[inner].extent <= own.stride;
    };
    if (own.extent != 1 || (i == 0 && std::all_of(order.begin() + 1, order.end(), is_cleared))) {
      kept.push_back(order[i]);
    }
  }
  return kept;
}

std::int64_t floor_quotient(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace

std::uint64_t ByteRange::distance_to(std::uint64_t address) const {
  if (address < base) return base - address;
  return address - base < bytes ? 0 : address - base - bytes + 1;
}

std::optional<std::uint64_t> Tensor::span_of_elements() const {
  if (std::ranges::count(dimensions, 0U, &Dimension::extent) != 0) return 0;
  std::uint64_t span = 1;
  for (const Dimension& dimension : dimensions) {
    std::uint64_t step = 0;
    if (__builtin_mul_overflow(dimension.extent - 1, dimension.stride, &step) ||
        __builtin_add_overflow(span, step, &span)) {
      return std::nullopt;
    }
  }
  if (__builtin_mul_overflow(span, element_bytes, &span)) return std::nullopt;
  return span;
}

bool Tensor::has_nested_strides() const {
  if (span_of_elements() == 0U) return true;
  const std::vector<std::size_t> order = outermost_first(dimensions);
  std::uint64_t span = 1;
  return std::all_of(order.rbegin(), order.rend(), [&](std::size_t i) {
    const bool clears = dimensions[i].stride >= span;
    span += (dimensions[i].extent - 1) * dimensions[i].stride;
    return clears;
  });
}

std::vector<std::int64_t> Tensor::index_of(std::uint64_t address) const {
  std::vector<std::int64_t> index(dimensions.size());
  std::int64_t rest = floor_quotient(static_cast<std::int64_t>(address - base),
                                     static_cast<std::int64_t>(element_bytes));
  for (const std::size_t i : outermost_first(dimensions)) {
    const auto stride = static_cast<std::int64_t>(dimensions[i].stride);
    index[i] = floor_quotient(rest, stride);
    rest -= index[i] * stride;
  }
  return index;
}

// A kernel's every store to a bounded tensor comes here, so it allocates nothing.
ByteRange Tensor::elements_around(std::uint64_t address) const {
  if (!holds(address)) return {};
  if (dimensions.empty()) return {base, bytes};
  if (std::ranges::count(dimensions, 0U, &Dimension::extent) != 0) return {};
  std::uint64_t run = 1;  // elements that the innermost dimensions leave no gap between
  const auto extends_run = [&](const Dimension& d) { return d.stride == run && d.extent > 1; };
  for (auto next = std::ranges::find_if(dimensions, extends_run); next != dimensions.end();
       next = std::ranges::find_if(dimensions, extends_run)) {
    run *= next->extent;
  }
  const std::uint64_t element = (address - base) / element_bytes;
  std::uint64_t rest = element;
  for (std::uint64_t above = ~std::uint64_t{0};;) {
    Dimension outer;
    for (const Dimension& d : dimensions) {
      if (d.extent > 1 && d.stride < above && d.stride > outer.stride) outer = d;
    }
    if (outer.stride < run) break;
    if (rest / outer.stride >= outer.extent) return {};
    rest %= outer.stride;
    above = outer.stride;
  }
  if (rest >= run) return {};
  return {base + (element - rest) * element_bytes, run * element_bytes};
}

}  // namespace tilecheck::events
