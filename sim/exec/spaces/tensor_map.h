// Tensor maps: their fields, the rules that they must keep, and the H100's 128-byte encoding.
//
// The encoding matters although CUDA calls it opaque: Triton builds maps on the device from zeroed
// memory, and libraries flip bits of them on the host.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace tilecheck::exec {

// Numbered as tensormap.replace numbers them, which is not the driver's order.
// clang-format off
enum class ElementType : std::uint8_t {
  u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz, invalid,
};
// clang-format on

// The type must be valid.
std::uint32_t bytes_of(ElementType type);

// Wide enough to hold whatever a caller of the driver passes, right or wrong.
struct TensorMap {
  static constexpr unsigned most_dimensions = 5;

  struct Dimension {
    std::uint64_t size = 1;    // in elements
    std::uint64_t stride = 0;  // in bytes; the first dimension has none
    std::uint32_t box = 1;     // of an im2col map, only the first's counts: the channels of a pixel
    std::uint32_t step = 1;    // the element stride

    bool operator==(const Dimension&) const = default;
  };
  // How far an im2col map's bounding box is from the tensor's edges, for W, H and D.
  struct Corners {
    std::int32_t lower = 0;
    std::int32_t upper = 0;

    bool operator==(const Corners&) const = default;
  };

  std::uint64_t address = 0;
  ElementType type = ElementType::u8;
  std::uint32_t rank = 1;
  std::array<Dimension, most_dimensions> dimensions{};
  std::uint32_t interleave = 0;    // 1 and 2: slices of 16 and 32 bytes
  std::uint32_t swizzle = 0;       // 1 to 3: spans of 32, 64 and 128 bytes
  std::uint32_t l2_promotion = 0;  // 1 to 3: 64, 128 and 256 bytes
  std::uint32_t fill = 0;          // 1: NaN
  bool im2col = false;
  std::uint32_t pixels = 1;
  std::array<Corners, most_dimensions - 2> corners{};

  bool operator==(const TensorMap&) const = default;
  [[nodiscard]] std::uint32_t swizzle_span() const { return 16U << swizzle; }
  // The dimensions are C, W, H, D, N; or W, H, D, slices of C, N if interleaved.
  [[nodiscard]] unsigned first_spatial_dimension() const { return interleave == 0 ? 1 : 0; }
};

// The first rule of the driver's that the map breaks, as a clause: "its rank is 6, not 1 to 5".
std::optional<std::string> broken_rule(const TensorMap& map);

inline constexpr std::uint32_t tensor_map_bytes = 128;
inline constexpr std::uint32_t tensor_map_alignment = 64;
using EncodedTensorMap = std::span<std::byte, tensor_map_bytes>;

// The map must keep the rules.
void encode(const TensorMap& map, EncodedTensorMap bytes);
// Any bytes give a map, which may break the rules.
TensorMap decode_tensor_map(std::span<const std::byte, tensor_map_bytes> bytes);

enum class TensorMapField : std::uint8_t {
  address,
  last_dimension,  // the rank less one
  type,
  interleave,
  swizzle,
  fill,
  // These have an index. Stride 0 is that of dimension 1.
  size,
  stride,
  box,
  step,
};

// What tensormap.replace does: it checks nothing, and drops the bits that do not fit.
void replace_field(EncodedTensorMap bytes, TensorMapField field, unsigned index,
                   std::uint64_t value);

}  // namespace tilecheck::exec
