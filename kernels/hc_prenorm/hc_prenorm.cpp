#include "kernels/hc_prenorm/hc_prenorm.h"

#include <algorithm>
#include <bit>

#include "kernels/common/checks.h"
#include "kernels/common/launch.h"
#include "kernels/common/partition.h"
#include "kernels/hc_prenorm/kernel.h"

namespace tilecheck::kernels {
namespace {

struct Tuning {
  // Few rows need many splits to occupy the device, but many rows then write many partials.
  static constexpr std::int64_t max_splits = 32;
  static constexpr std::int64_t min_split_columns = 512;
  // In fast mode, splits grow in number until there are about this many rows for each SM.
  static constexpr std::int64_t rows_per_sm = 1024;
};

std::int64_t lowest_bit(std::int64_t number) { return number & -number; }

std::int64_t upstream_splits(std::int64_t m, std::int64_t k, bool deterministic) {
  const std::int64_t sms = sm_count();
  const std::int64_t wanted = deterministic ? 16 : sms / std::max<std::int64_t>(ceil_div(m, 64), 1);
  return std::bit_floor<std::uint64_t>(std::min({wanted, lowest_bit(k / 256), lowest_bit(sms)}));
}

std::int64_t portable_splits(std::int64_t m, std::int64_t k, bool deterministic) {
  const std::int64_t wanted = deterministic
                                  ? Tuning::max_splits
                                  : sm_count() * Tuning::rows_per_sm / std::max<std::int64_t>(m, 1);
  return std::min({wanted, Tuning::max_splits, k / Tuning::min_split_columns});
}

void clear(const HcPrenormArguments& arguments, cudaStream_t stream) {
  const TensorView& d = arguments.d;
  const std::size_t pitch = d.row_stride() * sizeof(float);
  const std::size_t row_bytes = d.shape[1] * sizeof(float);
  if (pitch > INT32_MAX) {  // More than CUDA promises to take, so the rows are few.
    for (std::int64_t row = 0; row < d.shape[0]; ++row) {
      check_cuda(cudaMemsetAsync(d.as<char>() + row * pitch, 0, row_bytes, stream), "clearing d");
    }
  } else if (row_bytes > 0) {
    check_cuda(cudaMemset2DAsync(d.data, pitch, 0, row_bytes, d.shape[0], stream), "clearing d");
  }
  check_cuda(cudaMemsetAsync(arguments.sqr_sum.data, 0, arguments.sqr_sum.bytes(), stream),
             "clearing sqr_sum");
}

}  // namespace

int hc_prenorm_splits(const HcPrenormArguments& arguments) {
  check_shape("a", arguments.a, {any_extent, any_extent});
  if (arguments.num_splits < 0) throw ArgumentError("num_splits", "must not be negative");
  if (arguments.num_splits > 0) return arguments.num_splits;
  if (arguments.mode == PrenormMode::partial) {
    throw ArgumentError("num_splits", "must be given for partial outputs");
  }
  const auto rule = arguments.split_rule == SplitRule::upstream ? upstream_splits : portable_splits;
  const bool deterministic = arguments.mode == PrenormMode::deterministic;
  return std::max<int>(1, rule(arguments.a.shape[0], arguments.a.shape[1], deterministic));
}

std::size_t hc_prenorm_workspace_bytes(const HcPrenormArguments& arguments) {
  const std::size_t splits = hc_prenorm_splits(arguments);
  check_shape("b", arguments.b, {any_extent, arguments.a.shape[1]});
  if (arguments.mode != PrenormMode::deterministic || splits == 1) return 0;
  return splits * arguments.a.shape[0] * (arguments.b.shape[0] + 1) * sizeof(float);
}

void hc_prenorm(const HcPrenormArguments& arguments, cudaStream_t stream) {
  using namespace prenorm_parts;
  const auto& [a, b, d, sqr_sum, mode, rule, num_splits, workspace] = arguments;
  Checker checker;
  checker.input("a", a, {DType::bf16}, {any_extent, any_extent}, Rows::may_be_padded);
  checker.input("b", b, {DType::f32}, {any_extent, a.shape[1]}, Rows::may_be_padded);
  const std::int64_t m = a.shape[0];
  const std::int64_t n = b.shape[0];
  const int splits = hc_prenorm_splits(arguments);
  const bool partial = mode == PrenormMode::partial;
  checker.output("d", d, {DType::f32}, partial ? Extents{splits, m, n} : Extents{m, n},
                 Rows::may_be_padded);
  checker.output("sqr_sum", sqr_sum, {DType::f32}, partial ? Extents{splits, m} : Extents{m});
  checker.workspace(workspace, hc_prenorm_workspace_bytes(arguments));
  if (m == 0) return;

  const Sums outputs{d.as<float>(), sqr_sum.as<float>(), d.row_stride()};
  if (partial || splits == 1) {
    launch_splits(a, b, outputs, splits, false, stream);
  } else if (mode == PrenormMode::fast) {
    clear(arguments, stream);
    launch_splits(a, b, outputs, splits, true, stream);
  } else {
    auto* const first = static_cast<float*>(workspace.data);
    const Sums partials{first, first + splits * m * n, n};
    launch_splits(a, b, partials, splits, false, stream);
    launch_merge(partials, outputs, m, splits, stream);
  }
}

}  // namespace tilecheck::kernels
