#include "kernels/common/host_floats.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

namespace tilecheck::kernels {
namespace {

struct Format {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity;

  [[nodiscard]] int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  [[nodiscard]] std::uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] std::uint32_t nan() const { return sign() - 1; }
  // The bits of infinity, or else of the largest finite number. Only NaNs lie above.
  [[nodiscard]] std::uint32_t largest() const {
    return has_infinity ? sign() - (1U << fraction_bits) : nan() - 1;
  }
};

Format format_of(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return {5, 10, true};
    case DType::bf16:
      return {8, 7, true};
    case DType::f32:
      return {8, 23, true};
    case DType::e4m3:
      return {4, 3, false};
    case DType::i32:
      break;
  }
  throw std::invalid_argument("the tensor does not hold floating-point numbers");
}

// Without its sign, a number's bits are (binade << fraction_bits) + significand: binade 0 holds
// both the subnormals and the smallest normals, and the significand includes its leading bit.
float decode_magnitude(const Format& format, std::uint32_t bits) {
  if (bits > format.largest()) return std::numeric_limits<float>::quiet_NaN();
  if (bits == format.largest() && format.has_infinity) return INFINITY;
  const int binade = std::max(static_cast<int>(bits >> format.fraction_bits) - 1, 0);
  const auto significand = static_cast<float>(bits - (binade << format.fraction_bits));
  return std::ldexp(significand, format.min_exponent() + binade - format.fraction_bits);
}

std::uint32_t encode_magnitude(const Format& format, float value) {
  if (std::isinf(value)) return format.largest();
  const int exponent = std::max(std::ilogb(value), format.min_exponent());
  const std::uint32_t binade = exponent - format.min_exponent();
  const std::uint32_t significand = std::lrint(std::ldexp(value, format.fraction_bits - exponent));
  return std::min((binade << format.fraction_bits) + significand, format.largest());
}

}  // namespace

float read_float(const TensorView& tensor, std::int64_t index) {
  const Format format = format_of(tensor.dtype);
  const std::size_t size = size_of(tensor.dtype);
  std::uint32_t bits = 0;
  std::memcpy(&bits, tensor.as<std::byte>() + index * size, size);
  const float magnitude = decode_magnitude(format, bits & ~format.sign());
  return (bits & format.sign()) != 0 ? -magnitude : magnitude;
}

std::vector<double> read_all(const TensorView& tensor) {
  std::vector<double> values(tensor.elements());
  const std::size_t columns = tensor.shape.back();
  const std::int64_t stride = tensor.row_stride();
  for (std::size_t n = 0; n < values.size(); ++n) {
    values[n] = read_float(tensor, n / columns * stride + n % columns);
  }
  return values;
}

void write_float(const TensorView& tensor, std::int64_t index, float value) {
  const Format format = format_of(tensor.dtype);
  const std::size_t size = size_of(tensor.dtype);
  const std::uint32_t sign = std::signbit(value) ? format.sign() : 0;
  const std::uint32_t bits =
      std::isnan(value) ? format.nan() : sign | encode_magnitude(format, std::abs(value));
  std::memcpy(tensor.as<std::byte>() + index * size, &bits, size);
}

TensorView HostTensors::make(Extents shape) {
  TensorView tensor = TensorView::contiguous(nullptr, DType::f32, std::move(shape));
  tensor.data = storage_.emplace_back(tensor.elements()).data();
  return tensor;
}

}  // namespace tilecheck::kernels
