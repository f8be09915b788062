#include "properties/library/compare.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

void sort_segments(const Storage& tensor, Elements& elements) {
  const Index bounds = tensor.options.unordered_within();
  const bool is_inside =
      bounds.empty() || (bounds.front() >= 0 && bounds.back() <= tensor.shape[0]);
  if (!std::ranges::is_sorted(bounds) || !is_inside || std::ssize(elements) != tensor.elements) {
    throw Invalid(text("the segments of ", tensor.name, ", ", bracketed(bounds),
                       ", must rise from 0 to at most ", tensor.shape[0],
                       ", and all its elements must be in use"));
  }
  const auto value_of = [&](const Element& element) {
    const double value = decode(tensor.type, element.bits);
    return std::pair(std::isnan(value) ? INFINITY : value, element.bits);
  };
  const std::int64_t width = tensor.host_strides.front();
  const Elements unsorted = elements;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    std::vector<std::span<const Element>> rows;
    for (std::int64_t row = bounds[i - 1]; row < bounds[i]; ++row) {
      rows.push_back(std::span(unsorted).subspan(row * width, width));
    }
    std::ranges::sort(rows, [&](auto a, auto b) {
      return std::ranges::lexicographical_compare(a, b, {}, value_of, value_of);
    });
    auto place = elements.begin() + bounds[i - 1] * width;
    for (const auto row : rows) place = std::ranges::copy(row, place).out;
  }
}

bool is_close(Type type, Bits actual, Bits expected, const Tolerance& tolerance) {
  if (actual == expected) return true;
  const bool has_margin = tolerance.rtol > 0 || tolerance.atol > 0 || tolerance.calc_diff > 0;
  if (!tolerance.ulps && !has_margin) return false;
  const double x = decode(type, actual);
  const double y = decode(type, expected);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) && std::isnan(y);
  if (tolerance.ulps && ulps_between(type, actual, expected) <= *tolerance.ulps) return true;
  return has_margin && std::isfinite(y) &&
         std::abs(x - y) <= tolerance.atol + tolerance.rtol * std::abs(y);
}

// 1 - 2 sum(xy) / sum(x^2 + y^2), written so that nothing cancels. Elements that are not finite
// count only if they differ, and then make it infinite.
double calc_diff(Type type, const Elements& actual, const Elements& expected) {
  double differences = 0;
  double squares = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double x = decode(type, actual[i].bits);
    const double y = decode(type, expected[i].bits);
    if (std::isfinite(x) && std::isfinite(y)) {
      differences += (x - y) * (x - y);
      squares += x * x + y * y;
    } else if (!is_close(type, actual[i].bits, expected[i].bits, {.ulps = 0})) {
      return INFINITY;
    }
  }
  return differences == 0 ? 0 : differences / squares;
}

}  // namespace

Elements elements_of(const Storage& tensor, const HostBytes& copy) {
  Elements elements;
  tensor.for_each_in_use(
      [&](std::int64_t flat) { elements.push_back({flat, tensor.bits_in(copy, flat)}); });
  if (tensor.options.unordered_within) sort_segments(tensor, elements);
  return elements;
}

Mismatch compare(Type type, const Elements& actual, const Elements& expected,
                 const Tolerance& tolerance) {
  Mismatch mismatch;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!is_close(type, actual[i].bits, expected[i].bits, tolerance)) mismatch.places.push_back(i);
  }
  if (mismatch.places.empty() || tolerance.calc_diff <= 0) return mismatch;
  const double measured = calc_diff(type, actual, expected);
  if (measured <= tolerance.calc_diff) return {};
  // Nearly every element differs a little, so the worst come first.
  std::ranges::sort(mismatch.places, {}, [&](std::size_t i) {
    const double error = std::abs(decode(type, actual[i].bits) - decode(type, expected[i].bits));
    return std::pair(std::isnan(error) ? -INFINITY : -error, i);
  });
  mismatch.summary = text("; calc_diff is ", measured, ", above ", tolerance.calc_diff);
  return mismatch;
}

std::string value_text(Type type, Bits bits) {
  const double value = decode(type, bits);
  if (is_integer(type)) return text(static_cast<std::int64_t>(value));
  return text(value, " (0x", std::hex, bits, ")");
}

}  // namespace tilecheck::properties
