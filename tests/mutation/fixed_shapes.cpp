// What the properties are measured against: the usual test of a kernel, with one round shape,
// random values, and a comparison with the reference.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>
#include <vector>

#include "kernels/attention/attention.h"
#include "kernels/common/host_floats.h"
#include "kernels/gemm/gemm.h"
#include "kernels/hc_prenorm/hc_prenorm.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/row_reduce/row_reduce.h"
#include "kernels/softmax/softmax.h"
#include "kernels/vector_add/vector_add.h"
#include "properties/device_buffer.h"

namespace tilecheck::kernels {
namespace {

using properties::DeviceBuffer;

// Gives the same tensors, in the same order, on the host and on the device.
class Tensors {
 public:
  explicit Tensors(bool on_device) : on_device_(on_device) {}

  // Those of type i32 name rows below 32.
  TensorView operator()(const Extents& shape, DType dtype = DType::bf16) {
    TensorView view = TensorView::contiguous(nullptr, dtype, shape);
    view.data = bytes_.emplace_back(view.bytes()).data();
    for (std::int64_t i = 0; i < view.elements(); ++i) {
      if (dtype == DType::i32) {
        view.as<std::int32_t>()[i] = static_cast<std::int32_t>(random_() % 32);
      } else {
        write_float(view, i, static_cast<float>(random_() % 2001) / 1000 - 1);
      }
    }
    on_host_.push_back(view);
    if (on_device_) view.data = buffers_.emplace_back(bytes_.back()).data();
    return view;
  }

  Workspace workspace() {
    constexpr std::size_t plenty = 1 << 20;
    return {on_device_ ? scratch_.emplace_back(plenty).data() : nullptr, plenty};
  }

  std::vector<double> values() {
    std::vector<double> all;
    for (std::size_t i = 0; i < on_host_.size(); ++i) {
      if (on_host_[i].dtype == DType::i32) continue;
      if (on_device_) std::ranges::copy(buffers_[i].read(), bytes_[i].begin());
      std::ranges::copy(read_all(on_host_[i]), std::back_inserter(all));
    }
    return all;
  }

 private:
  bool on_device_;
  std::mt19937 random_{1};
  std::deque<std::vector<std::byte>> bytes_;
  std::vector<TensorView> on_host_;
  std::vector<DeviceBuffer> buffers_;
  std::vector<DeviceBuffer> scratch_;
};

template <class Arguments, class Make>
void expect_match(void (*launch)(const Arguments&, cudaStream_t), void (*refer)(const Arguments&),
                  Make make) {
  Tensors device(true);
  Tensors host(false);
  launch(make(device), nullptr);
  refer(make(host));
  const auto is_close = [](double a, double b) {
    return std::abs(a - b) <= 1e-3 + 1e-2 * std::abs(b);
  };
  ASSERT_TRUE(std::ranges::equal(device.values(), host.values(), is_close));
}

TEST(FixedShape, VectorAdd) {
  expect_match(vector_add, vector_add_reference,
               [](Tensors& t) { return VectorAddArguments{t({4096}), t({4096}), t({4096})}; });
}

TEST(FixedShape, RowReduce) {
  for (const RowThreads threads : {RowThreads::serial, RowThreads::parallel}) {
    expect_match(row_reduce, row_reduce_reference, [=](Tensors& t) {
      return RowReduceArguments{t({64, 2048}), t({64}, DType::f32), Reduction::sum, threads};
    });
  }
}

TEST(FixedShape, Softmax) {
  expect_match(softmax, softmax_reference,
               [](Tensors& t) { return SoftmaxArguments{t({8, 2048}), t({8, 2048})}; });
}

TEST(FixedShape, RmsNorm) {
  expect_match(rms_norm, rms_norm_reference,
               [](Tensors& t) { return RmsNormArguments{t({8, 2048}), t({2048}), t({8, 2048})}; });
}

TEST(FixedShape, MoeReduce) {
  expect_match(moe_reduce_fused, moe_reduce_fused_reference, [](Tensors& t) {
    return MoeReduceArguments{t({32, 2048}), t({4, 8}, DType::i32), t({4, 2048}),
                              t({4, 8}, DType::f32)};
  });
}

TEST(FixedShape, HcPrenorm) {
  expect_match(hc_prenorm, hc_prenorm_reference, [](Tensors& t) {
    return HcPrenormArguments{.a = t({128, 1024}),
                              .b = t({24, 1024}, DType::f32),
                              .d = t({128, 24}, DType::f32),
                              .sqr_sum = t({128}, DType::f32),
                              .workspace = t.workspace()};
  });
}

TEST(FixedShape, Attention) {
  expect_match(attention, attention_reference, [](Tensors& t) {
    const Extents shape{1, 128, 2, 64};
    return AttentionArguments{t(shape), t(shape), t(shape), t(shape)};
  });
}

// Two tiles each way, or one cluster's.
void expect_product(GemmKernel kernel, std::int64_t edge, int parts = 0) {
  expect_match(gemm, gemm_reference, [=](Tensors& t) {
    return GemmArguments{.a = t({edge, edge}),
                         .b = t({edge, edge}),
                         .out = t({edge, edge}),
                         .bias = t({edge}),
                         .residual = t({edge, edge}),
                         .kernel = kernel,
                         .split = parts > 0 ? GemmSplit::split_k : GemmSplit::none,
                         .parts = parts,
                         .workspace = t.workspace()};
  });
}

TEST(FixedShape, PlainGemm) { expect_product(GemmKernel::plain, 128); }
TEST(FixedShape, AnnotatedGemm) { expect_product(GemmKernel::annotated, 256); }
TEST(FixedShape, HopperGemm) { expect_product(GemmKernel::hopper_large, 256); }
TEST(FixedShape, SplitGemm) { expect_product(GemmKernel::hopper_small, 256, 2); }

}  // namespace
}  // namespace tilecheck::kernels
