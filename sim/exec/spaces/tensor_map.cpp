#include "sim/exec/spaces/tensor_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tilecheck::exec {
namespace {

// `width` bits of one of the map's 32-bit words.
struct Bits {
  unsigned word;
  unsigned shift = 0;
  unsigned width = 32;

  [[nodiscard]] std::uint32_t mask() const { return ~0U >> (32 - width); }
  [[nodiscard]] std::uint32_t get(std::span<const std::byte> map) const {
    std::uint32_t whole = 0;
    std::memcpy(&whole, &map[4 * word], 4);
    return whole >> shift & mask();
  }
  [[nodiscard]] std::int32_t get_signed(std::span<const std::byte> map) const {
    return static_cast<std::int32_t>(get(map) << (32 - width)) >> (32 - width);
  }
  void set(std::span<std::byte> map, std::uint64_t value) const {
    const std::uint32_t others = Bits{word}.get(map) & ~(mask() << shift);
    const std::uint32_t whole = others | (static_cast<std::uint32_t>(value) & mask()) << shift;
    std::memcpy(&map[4 * word], &whole, 4);
  }
};

// Sizes, boxes, steps and pixels are stored less one, and strides in units of 16 bytes.
constexpr Bits address_low{0};
constexpr Bits address_high{1};
constexpr Bits im2col_bit{2, 0, 1};
constexpr Bits last_dimension_bits{2, 4, 3};
constexpr Bits type_bits{2, 7, 4};
constexpr Bits interleave_bits{2, 11, 2};
constexpr Bits swizzle_bits{2, 13, 2};
constexpr Bits fill_bit{2, 15, 1};
constexpr Bits tf32_bit{2, 16, 1};  // makes f32 and f32_ftz their tf32 twins
constexpr Bits promotion_bits{2, 17, 2};
constexpr Bits spare_swizzle_bit{2, 22, 1};  // no mode of sm_90 sets it
constexpr Bits stride_low(unsigned index) { return {3 + index}; }
constexpr Bits stride_high(unsigned index) { return {7, 4 * index, 4}; }
constexpr Bits size_bits(unsigned index) { return {8 + index}; }
constexpr Bits step_bits(unsigned index) { return {13, 3 * index, 3}; }
constexpr Bits box_bits(unsigned index) { return {13 + (index + 3) / 4, (index + 3) % 4 * 8, 8}; }
// An im2col map has these in place of all boxes but the first.
constexpr unsigned corner_width(unsigned rank) { return 16 / (rank - 2); }
constexpr Bits corner_bits(unsigned rank, unsigned index, bool upper) {
  return {14, (upper ? 16 : 0) + index * corner_width(rank), corner_width(rank)};
}
constexpr Bits pixel_bits{15, 0, 10};
// The driver writes these two, and the hardware does without them.
constexpr Bits box_bytes_note{16};
constexpr Bits shared_alignment_note{18};

constexpr unsigned tf32_distance =
    static_cast<unsigned>(ElementType::tf32) - static_cast<unsigned>(ElementType::f32);

ElementType decode_type(std::span<const std::byte> bytes) {
  const auto type = static_cast<ElementType>(type_bits.get(bytes));
  if (type > ElementType::bf16) return ElementType::invalid;
  const bool has_twin = type == ElementType::f32 || type == ElementType::f32_ftz;
  return has_twin && tf32_bit.get(bytes) != 0
             ? static_cast<ElementType>(type_bits.get(bytes) + tf32_distance)
             : type;
}

// As the driver counts them: it rounds steps down, and knows nothing of interleaving.
std::uint64_t nominal_box_bytes(const TensorMap& map) {
  std::uint64_t bytes = bytes_of(map.type);
  if (map.im2col) return bytes * map.dimensions[0].box * map.pixels;
  for (unsigned i = 0; i < map.rank; ++i) bytes *= map.dimensions[i].box / map.dimensions[i].step;
  return bytes;
}

using Rule = std::optional<std::string>;

Rule broken_mode_rule(const TensorMap& map) {
  if (map.type == ElementType::invalid) return "its element type is not one that sm_90 has";
  if (map.interleave > 2) return fmt::format("its interleave is {}, not 0 to 2", map.interleave);
  if (map.swizzle > 3) return fmt::format("its swizzle is {}, and sm_90 has 0 to 3", map.swizzle);
  if (map.l2_promotion > 3) {
    return fmt::format("its L2 promotion is {}, not 0 to 3", map.l2_promotion);
  }
  if (map.fill > 1) return fmt::format("its fill mode is {}, not 0 or 1", map.fill);
  if (map.fill == 1 && map.type < ElementType::f16) {
    return "it fills with NaN, which needs a floating-point element type";
  }
  const unsigned least_rank = map.im2col || map.interleave != 0 ? 3 : 1;
  if (map.rank < least_rank || map.rank > TensorMap::most_dimensions) {
    return fmt::format("its rank is {}, not {} to 5", map.rank, least_rank);
  }
  return std::nullopt;
}

Rule broken_tensor_rule(const TensorMap& map) {
  const unsigned alignment = map.interleave == 2 ? 32 : 16;
  if (map.address % alignment != 0) {
    return fmt::format("its global address {:#x} is not a multiple of {}", map.address, alignment);
  }
  for (unsigned i = 0; i < map.rank; ++i) {
    const auto& [size, stride, box, step] = map.dimensions[i];
    if (size == 0 || size > std::uint64_t{1} << 32) {
      return fmt::format("the size of dimension {} is {}, not 1 to 2^32", i, size);
    }
    if (i > 0 && (stride % alignment != 0 || stride >> 40 != 0)) {
      return fmt::format("the stride of dimension {} is {} bytes, not a multiple of {} below 2^40",
                         i, stride, alignment);
    }
    if ((i == 0 || !map.im2col) && (box == 0 || box > 256)) {
      return fmt::format("the box has {} elements in dimension {}, not 1 to 256", box, i);
    }
    if (step == 0 || step > 8) {
      return fmt::format("the element stride of dimension {} is {}, not 1 to 8", i, step);
    }
  }
  return std::nullopt;
}

Rule broken_im2col_rule(const TensorMap& map) {
  if (map.pixels == 0 || map.pixels > 1024) {
    return fmt::format("it has {} pixels per column, not 1 to 1024", map.pixels);
  }
  const std::int32_t limit = 1 << (corner_width(map.rank) - 1);
  for (unsigned i = 0; i + 2 < map.rank; ++i) {
    const auto [lower, upper] = map.corners[i];
    if (std::min(lower, upper) < -limit || std::max(lower, upper) >= limit) {
      return fmt::format("its corners {} and {} are not both {} to {}, as rank {} needs", lower,
                         upper, -limit, limit - 1, map.rank);
    }
    const unsigned dimension = map.first_spatial_dimension() + i;
    // The driver's sum has 32 bits too.
    if (static_cast<std::int32_t>(map.dimensions[dimension].size + upper - lower) <= 0) {
      return fmt::format("its corners leave no pixels in dimension {}", dimension);
    }
  }
  return std::nullopt;
}

Rule broken_box_rule(const TensorMap& map) {
  constexpr std::uint64_t shared_bytes_of_an_sm = 228 * 1024;
  const std::uint32_t row_bytes = map.dimensions[0].box * bytes_of(map.type);
  if (row_bytes % 16 != 0) {
    return fmt::format("a row of its box has {} bytes, not a multiple of 16", row_bytes);
  }
  if (map.interleave == 0 && map.swizzle != 0 && row_bytes > map.swizzle_span()) {
    return fmt::format("a row of its box has {} bytes, more than the swizzle's span of {}",
                       row_bytes, map.swizzle_span());
  }
  if (const std::uint64_t bytes = nominal_box_bytes(map); bytes > shared_bytes_of_an_sm) {
    return fmt::format("its box has {} bytes, more than an SM's {} of shared memory", bytes,
                       shared_bytes_of_an_sm);
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t bytes_of(ElementType type) {
  constexpr std::array<std::uint8_t, 13> bytes{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return bytes.at(static_cast<unsigned>(type));
}

std::optional<std::string> broken_rule(const TensorMap& map) {
  Rule rule = broken_mode_rule(map);
  if (!rule) rule = broken_tensor_rule(map);
  if (!rule && map.im2col) rule = broken_im2col_rule(map);
  return rule ? rule : broken_box_rule(map);
}

void replace_field(EncodedTensorMap bytes, TensorMapField field, unsigned index,
                   std::uint64_t value) {
  switch (field) {
    case TensorMapField::address:
      address_low.set(bytes, value);
      return address_high.set(bytes, value >> 32);
    case TensorMapField::type:
      // As on the hardware, no other type clears the tf32 bit.
      if (value < static_cast<unsigned>(ElementType::tf32)) return type_bits.set(bytes, value);
      tf32_bit.set(bytes, 1);
      return type_bits.set(bytes, value - tf32_distance);
    case TensorMapField::stride:
      stride_low(index).set(bytes, value >> 4);
      return stride_high(index).set(bytes, value >> 36);
    case TensorMapField::last_dimension:
      return last_dimension_bits.set(bytes, value);
    case TensorMapField::interleave:
      return interleave_bits.set(bytes, value);
    case TensorMapField::swizzle:
      spare_swizzle_bit.set(bytes, 0);
      return swizzle_bits.set(bytes, value);
    case TensorMapField::fill:
      return fill_bit.set(bytes, value);
    case TensorMapField::size:
      return size_bits(index).set(bytes, value - 1);
    case TensorMapField::box:
      return box_bits(index).set(bytes, value - 1);
    case TensorMapField::step:
      return step_bits(index).set(bytes, value - 1);
  }
}

void encode(const TensorMap& map, EncodedTensorMap bytes) {
  using enum TensorMapField;
  std::ranges::fill(bytes, std::byte{0});
  replace_field(bytes, address, 0, map.address);
  replace_field(bytes, last_dimension, 0, map.rank - 1);
  replace_field(bytes, type, 0, static_cast<unsigned>(map.type));
  replace_field(bytes, interleave, 0, map.interleave);
  replace_field(bytes, swizzle, 0, map.swizzle);
  replace_field(bytes, fill, 0, map.fill);
  promotion_bits.set(bytes, map.l2_promotion);
  for (unsigned i = 0; i < map.rank; ++i) {
    const TensorMap::Dimension& dimension = map.dimensions[i];
    replace_field(bytes, size, i, dimension.size);
    replace_field(bytes, step, i, dimension.step);
    if (i > 0) replace_field(bytes, stride, i - 1, dimension.stride);
    if (i == 0 || !map.im2col) replace_field(bytes, box, i, dimension.box);
  }
  if (map.im2col) {
    im2col_bit.set(bytes, 1);
    pixel_bits.set(bytes, map.pixels - 1);
    for (unsigned i = 0; i + 2 < map.rank; ++i) {
      corner_bits(map.rank, i, false).set(bytes, map.corners[i].lower);
      corner_bits(map.rank, i, true).set(bytes, map.corners[i].upper);
    }
  }
  box_bytes_note.set(bytes, nominal_box_bytes(map));
  shared_alignment_note.set(bytes, map.swizzle == 0 ? 16 : 8 * map.swizzle_span());
}

TensorMap decode_tensor_map(std::span<const std::byte, tensor_map_bytes> bytes) {
  TensorMap map{.address = std::uint64_t{address_high.get(bytes)} << 32 | address_low.get(bytes),
                .type = decode_type(bytes),
                .rank = last_dimension_bits.get(bytes) + 1,
                .interleave = interleave_bits.get(bytes),
                .swizzle = swizzle_bits.get(bytes),
                .l2_promotion = promotion_bits.get(bytes),
                .fill = fill_bit.get(bytes),
                .im2col = im2col_bit.get(bytes) != 0};
  const unsigned rank = std::min(map.rank, TensorMap::most_dimensions);
  for (unsigned i = 0; i < rank; ++i) {
    TensorMap::Dimension& dimension = map.dimensions[i];
    dimension.size = std::uint64_t{size_bits(i).get(bytes)} + 1;
    dimension.step = step_bits(i).get(bytes) + 1;
    if (i == 0 || !map.im2col) dimension.box = box_bits(i).get(bytes) + 1;
    if (i == 0) continue;
    const std::uint64_t high = stride_high(i - 1).get(bytes);
    dimension.stride = (high << 32 | stride_low(i - 1).get(bytes)) << 4;
  }
  if (map.im2col) {
    map.pixels = pixel_bits.get(bytes) + 1;
    for (unsigned i = 0; i + 2 < rank; ++i) {
      map.corners[i] = {corner_bits(rank, i, false).get_signed(bytes),
                        corner_bits(rank, i, true).get_signed(bytes)};
    }
  }
  return map;
}

}  // namespace tilecheck::exec
