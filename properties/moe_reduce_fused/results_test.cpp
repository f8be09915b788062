// What moe_reduce_fused computes from legal arguments.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <climits>

#include "properties/moe_reduce_fused/tensors.h"
#include "properties/run_checked.h"

namespace tilecheck::properties {
namespace {

using kernels::DType;
using kernels::MoeReduceArguments;
using kernels::TensorView;

void launch(const MoeReduceArguments& arguments) { kernels::moe_reduce_fused(arguments); }

void require_reference_within(const MoeLimits& limits) {
  require_reference_output(*moe_cases(limits), launch);
}

RC_GTEST_PROP(MoeReduce, EqualsTheReferenceByteForByte, ()) { require_reference_within({}); }

RC_GTEST_PROP(MoeReduce, TakesOneExpert, ()) { require_reference_within({.topk = {1, 1}}); }

RC_GTEST_PROP(MoeReduce, TakesNineExperts, ()) { require_reference_within({.topk = {9, 9}}); }

RC_GTEST_PROP(MoeReduce, TakesAnyNumberOfExperts, ()) {
  require_reference_within({.tokens = {1, 2}, .topk = {0, 33}});
}

// Row -1 lies outside x's allocation, which the simulator reports. On a GPU, the NaN weight of
// each padded slot would reach the result.
RC_GTEST_PROP(MoeReduce, NeverReadsPositionMinusOne, ()) {
  require_reference_within({.padding_percent = {30, 90}});
}

RC_GTEST_PROP(MoeReduce, SkipsEveryPositionOutsideX, ()) {
  const Range outside = *rc::gen::element(Range{8, 9}, Range{8, INT_MAX}, Range{INT_MIN, -1});
  require_reference_within({.rows = {8, 8}, .padding_percent = {30, 90}, .padding = outside});
}

RC_GTEST_PROP(MoeReduce, GivesZerosWhenAllIsPadding, ()) {
  MoeCase c = *moe_cases({.rows = {0, 3}, .padding_percent = {100, 100}});
  for (auto& token : c.positions) RC_PRE(std::ranges::count(token, -1) == c.topk);
  c.with_sf = false;  // A negative one would give -0.
  const MoeTensors tensors(c);
  run_checked([&] { launch(tensors.on_device()); });
  RC_ASSERT(std::ranges::all_of(tensors.output(), [](std::byte b) { return b == std::byte{0}; }));
}

// Launching an empty grid would be an error.
RC_GTEST_PROP(MoeReduce, TakesZeroTokens, ()) { require_reference_within({.tokens = {0, 0}}); }

RC_GTEST_PROP(MoeReduce, WritesAPreallocatedOutputAndNothingAroundIt, ()) {
  const MoeTensors tensors(*moe_cases());
  constexpr std::size_t margin = 64;
  MoeReduceArguments arguments = tensors.on_device();
  Bytes expected(margin + arguments.out.bytes() + margin, MoeTensors::stale_byte);
  const DeviceBuffer surroundings(expected);
  arguments.out.data = surroundings.data() + margin;

  run_checked([&] { launch(arguments); });
  std::ranges::copy(tensors.reference_output(), expected.begin() + margin);
  const bool only_the_output_changed = surroundings.read() == expected;
  RC_ASSERT(only_the_output_changed);
}

TEST(MoeReduce, TakesEmptyRows) {
  EXPECT_NO_THROW(require_reference_output({.hidden = 0, .positions = {{0}, {-1}}}, launch));
}

TEST(MoeReduce, TakesMoreTokensThanAGridHasRows) {
  MoeCase c{.rows = 7, .hidden = 8, .weighted = true};
  for (int token = 0; token < 65'600; ++token) c.positions.push_back({token % 7});
  EXPECT_NO_THROW(require_reference_output(c, launch));
}

TEST(MoeReduce, RunsOnTheStreamGiven) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  const MoeTensors tensors({.hidden = 8, .positions = {{0}}});
  // A capture holds back what is sent to its stream, and refuses work on the default one.
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  kernels::moe_reduce_fused(tensors.on_device(), stream);
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_EQ(tensors.output(), Bytes(16, MoeTensors::stale_byte));
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);

  run_checked([&] { kernels::moe_reduce_fused(tensors.on_device(), stream); });
  EXPECT_EQ(tensors.output(), tensors.reference_output());
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST(MoeReduce, IndexesPastFourBillionElements) {
  constexpr std::int64_t hidden = 4096;
  constexpr std::int32_t last_row = (1 << 20) + 1;
  constexpr std::size_t row_bytes = hidden * 2;
  const Bytes row(row_bytes, std::byte{0x3F});
  DeviceBuffer x((last_row + 1) * row_bytes);
  x.write(last_row * row_bytes, row);

  const MoeTensors tensors({.hidden = hidden, .positions = {{last_row}}});
  MoeReduceArguments arguments = tensors.on_device();
  arguments.x = TensorView::contiguous(x.data(), DType::bf16, {last_row + 1, hidden});
  run_checked([&] { launch(arguments); });
  EXPECT_EQ(tensors.output(), row);
}

}  // namespace
}  // namespace tilecheck::properties
