// Illegal arguments are refused by name, before anything is written.
#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "properties/device_buffer.h"

namespace tilecheck::properties {
namespace {

using kernels::DType;
using kernels::MoeReduceArguments;
using kernels::TensorView;

constexpr std::byte stale_byte{0xA5};

class MoeArguments : public testing::Test {
 protected:
  using Named = std::pair<std::string, TensorView*>;

  void expect_refusal(const std::string& message) {
    EXPECT_THAT([&] { kernels::moe_reduce_fused(arguments_); },
                testing::ThrowsMessage<kernels::ArgumentError>(testing::StartsWith(message)));
    EXPECT_THAT(buffers_[2].read(), testing::Each(stale_byte));
  }

  std::vector<Named> inputs() {
    return {{"x", &arguments_.x},
            {"token_topk_to_pos", &arguments_.token_topk_to_pos},
            {"topk_weights", &*arguments_.topk_weights},
            {"x_sf", &*arguments_.x_sf},
            {"sf", &*arguments_.sf}};
  }

  // Spoils one tensor at a time.
  void expect_refusals(std::vector<Named> tensors, const std::function<void(TensorView&)>& spoil,
                       const std::string& problem) {
    for (auto& [name, tensor] : tensors) {
      const TensorView original = *tensor;
      spoil(*tensor);
      expect_refusal(name.append(": ").append(problem));
      *tensor = original;
    }
  }

  void expect_all_refused(const std::function<void(TensorView&)>& spoil,
                          const std::string& problem) {
    expect_refusals(inputs(), spoil, problem);
    expect_refusals({{"out", &arguments_.out}}, spoil, problem);
  }

  TensorView allocate(DType dtype, const kernels::Extents& shape) {
    TensorView tensor = TensorView::contiguous(nullptr, dtype, shape);
    tensor.data = buffers_.emplace_back(std::vector(tensor.bytes(), stale_byte)).data();
    return tensor;
  }

  std::vector<DeviceBuffer> buffers_;
  MoeReduceArguments arguments_{.x = allocate(DType::bf16, {4, 8}),
                                .token_topk_to_pos = allocate(DType::i32, {2, 3}),
                                .out = allocate(DType::e4m3, {2, 8}),
                                .topk_weights = allocate(DType::f32, {2, 3}),
                                .x_sf = allocate(DType::f32, {4}),
                                .sf = allocate(DType::f32, {1})};
};

TEST_F(MoeArguments, WrongTypes) {
  expect_all_refused(
      [](TensorView& t) { t.dtype = t.dtype == DType::i32 ? DType::f32 : DType::i32; }, "type is");
  arguments_.out.dtype = DType::f16;
  expect_refusal("out: type is f16, expected bf16 or e4m3");
}

TEST_F(MoeArguments, WrongRanks) {
  expect_all_refused([](TensorView& t) { t.shape.push_back(1); }, "shape is");
  expect_all_refused([](TensorView& t) { t.shape.clear(); }, "shape is []");
}

TEST_F(MoeArguments, ShapesThatDisagree) {
  expect_refusals(
      {{"out", &arguments_.out},
       {"topk_weights", &*arguments_.topk_weights},
       {"x_sf", &*arguments_.x_sf},
       {"sf", &*arguments_.sf}},
      [](TensorView& t) { ++t.shape.back(); }, "shape is");
  arguments_.out.shape[0] = 1;
  expect_refusal("out: shape is [1, 8], expected [2, 8]");
}

TEST_F(MoeArguments, SenselessShapes) {
  expect_all_refused([](TensorView& t) { t.shape[0] = -1; }, "shape is [-1");
  arguments_.x = TensorView::contiguous(arguments_.x.data, DType::bf16, {1LL << 61, 8});
  expect_refusal("x: shape [2305843009213693952, 8] is too large");
}

TEST_F(MoeArguments, Gaps) {
  expect_all_refused([](TensorView& t) { t.strides.clear(); }, "is not contiguous");
  arguments_.x.strides = {1, 4};
  expect_refusal("x: is not contiguous: strides are [1, 4], expected [8, 1]");
}

TEST_F(MoeArguments, NullPointers) {
  expect_all_refused([](TensorView& t) { t.data = nullptr; }, "is null");
}

TEST_F(MoeArguments, HostPointers) {
  std::vector<float> host(64);
  expect_all_refused([&](TensorView& t) { t.data = host.data(); }, "is not in device memory");
}

TEST_F(MoeArguments, MisalignedElements) {
  expect_refusals(
      inputs(), [](TensorView& t) { t.data = t.as<std::byte>() + 1; }, "is not aligned");
}

TEST_F(MoeArguments, AnOutputThatOverlapsAnInput) {
  for (const auto& [name, input] : inputs()) {
    arguments_.out.data = input->as<std::byte>() + input->bytes() - 1;
    expect_refusal("out: overlaps " + name);
  }
}

TEST_F(MoeArguments, AnOutputScaleWithoutFp8) {
  const DeviceBuffer wide(arguments_.out.elements() * size_of(DType::bf16));
  arguments_.out = TensorView::contiguous(wide.data(), DType::bf16, arguments_.out.shape);
  expect_refusal("sf: needs an e4m3 output");
}

}  // namespace
}  // namespace tilecheck::properties
