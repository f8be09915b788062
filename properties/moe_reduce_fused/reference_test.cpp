// The reference, against values worked out from the operator's definition.
#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "kernels/common/host_floats.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"

namespace tilecheck::kernels {
namespace {

using testing::ElementsAre;

template <class T>
TensorView view(std::vector<T>& values, DType dtype, const Extents& shape) {
  return TensorView::contiguous(values.data(), dtype, shape);
}

std::uint32_t bits_of(float value, DType dtype) {
  std::vector<std::uint32_t> bits{0};
  write_float(view(bits, dtype, {1}), 0, value);
  return bits[0];
}

TEST(MoeReference, ScalesSumsAndSaturates) {
  std::vector<float> x{1, -100, 3, 0.5};
  std::vector<std::int32_t> positions{0, -1, 1, 0};
  std::vector<float> weights{1, NAN, 2, 1};
  std::vector<float> x_sf{2, 0.5};
  std::vector<float> sf{2};
  std::vector<std::uint8_t> out(2);
  moe_reduce_fused_reference({.x = view(x, DType::f32, {2, 2}),
                              .token_topk_to_pos = view(positions, DType::i32, {1, 4}),
                              .out = view(out, DType::e4m3, {1, 2}),
                              .topk_weights = view(weights, DType::f32, {1, 4}),
                              .x_sf = view(x_sf, DType::f32, {2}),
                              .sf = view(sf, DType::f32, {1})});
  // 2 * (2 + 3 + 2) is 14, and 2 * (-200 + 0.5 - 200) saturates at -448.
  EXPECT_THAT(out, ElementsAre(0x56, 0xFE));
}

TEST(HostFloats, RoundsToNearestEven) {
  EXPECT_EQ(bits_of(17, DType::e4m3), 0x58);
  EXPECT_EQ(bits_of(19, DType::e4m3), 0x5A);
  EXPECT_EQ(bits_of(0x1p-10F, DType::e4m3), 0x00);
  EXPECT_EQ(bits_of(0x3p-10F, DType::e4m3), 0x02);
  EXPECT_EQ(bits_of(INFINITY, DType::e4m3), 0x7E);
  EXPECT_EQ(bits_of(65519, DType::f16), 0x7BFF);
  EXPECT_EQ(bits_of(65520, DType::f16), 0x7C00);
  EXPECT_EQ(bits_of(-0.0F, DType::bf16), 0x8000);
  EXPECT_EQ(bits_of(1 + 0x3p-8F, DType::bf16), 0x3F82);
  EXPECT_EQ(bits_of(-NAN, DType::f32), 0x7FFFFFFF);
}

TEST(HostFloats, EveryNumberSurvivesARoundTrip) {
  for (const auto& [dtype, nans] :
       {std::pair{DType::e4m3, 2}, std::pair{DType::f16, 2046}, std::pair{DType::bf16, 254}}) {
    int nans_seen = 0;
    for (std::vector<std::uint32_t> bits{0}; bits[0] >> (8 * size_of(dtype)) == 0; ++bits[0]) {
      const float value = read_float(view(bits, dtype, {1}), 0);
      nans_seen += std::isnan(value) ? 1 : 0;
      ASSERT_TRUE(std::isnan(value) || bits_of(value, dtype) == bits[0]) << bits[0];
    }
    EXPECT_EQ(nans_seen, nans);
  }
}

}  // namespace
}  // namespace tilecheck::kernels
