#include "kernels/gemm/gemm.h"

#include <algorithm>

#include "kernels/common/checks.h"
#include "kernels/common/launch.h"
#include "kernels/common/tensor_map.h"
#include "kernels/gemm/series.h"

namespace tilecheck::kernels {
namespace gemm_parts {
namespace {

struct Tuning {
  // Choices that can change a deterministic result are made for this many SMs on every device.
  static constexpr int nominal_sms = 132;
  // A shorter part would spend more on its partial than on its products.
  static constexpr int min_part_depth = 256;
  // More parts would make the merge wait for memory twice.
  static constexpr std::int64_t max_parts_of_tile = 32;
  // Partials and their merge take about as long as this much of a tile's K.
  static constexpr int depth_of_merge = 2048;
};

struct Sizes {
  std::int64_t batches;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

// The shape of `a`, with other last two extents.
Extents batch_of(const TensorView& a, std::int64_t rows, std::int64_t columns) {
  return a.shape.size() == 3 ? Extents{a.shape[0], rows, columns} : Extents{rows, columns};
}

Sizes check_sizes(const GemmArguments& arguments) {
  const TensorView& a = arguments.a;
  check_shape("a", a, Extents(a.shape.size() == 3 ? 3 : 2, any_extent));
  check_shape("b", arguments.b, batch_of(a, any_extent, a.shape.back()));
  const std::size_t rows = a.shape.size() - 2;
  const Sizes sizes{rows > 0 ? a.shape[0] : 1, a.shape[rows], arguments.b.shape[rows],
                    a.shape.back()};
  check_shape("out", arguments.out, batch_of(a, sizes.m, sizes.n));

  if (arguments.parts < 0) throw ArgumentError("parts", "must not be negative");
  if (arguments.panel < 0) throw ArgumentError("panel", "must not be negative");
  const bool must_split =
      arguments.split == GemmSplit::split_k || arguments.split == GemmSplit::stream_k;
  if (arguments.parts > 0 && !must_split) throw ArgumentError("parts", "needs a split");
  if (arguments.kernel == GemmKernel::plain && must_split) {
    throw ArgumentError("split", "needs another kernel than the plain one");
  }
  return sizes;
}

std::int64_t count_tiles(const Sizes& sizes, const TileShape& tile) {
  return sizes.batches * ceil_div(sizes.m, tile.rows) * ceil_div(sizes.n, tile.columns);
}

std::int64_t count_workers(const Kernel& kernel, int sms) {
  return std::max(1, sms * kernel.workers_per_pair_of_sms / 2);
}

bool suits_hopper(const GemmArguments& arguments) {
  return suits_tensor_map(arguments.a) && suits_tensor_map(arguments.b) &&
         suits_tensor_map(arguments.out) && has_aligned_results(arguments);
}

const Kernel& choose_kernel(const GemmArguments& arguments) {
  const Sizes sizes = check_sizes(arguments);
  if (arguments.kernel == GemmKernel::plain || sizes.k == 0) return plain;
  if (arguments.kernel == GemmKernel::annotated || !suits_hopper(arguments)) return annotated;
  if (arguments.kernel == GemmKernel::hopper_small) return hopper_small;
  if (arguments.kernel == GemmKernel::hopper_large) return hopper_large;

  // Large tiles are about twice as efficient, but may leave more of the device idle.
  const auto elements_per_sm = [&](const Kernel& kernel) {
    const std::int64_t waves =
        ceil_div(count_tiles(sizes, kernel.tile), count_workers(kernel, Tuning::nominal_sms));
    return waves * kernel.tile.rows * kernel.tile.columns * kernel.workers_per_pair_of_sms / 2;
  };
  return elements_per_sm(hopper_large) < 2 * elements_per_sm(hopper_small) ? hopper_large
                                                                           : hopper_small;
}

unsigned narrow(std::int64_t count) {
  if (count > INT32_MAX)
    throw ArgumentError("a", "makes a product of 2^31 tiles or steps, or more");
  return count;
}

// A split shortens the last wave. That must pay for the merge, and be a tenth of the whole.
bool split_pays(const Schedule& split, std::int64_t workers) {
  const std::int64_t saved = split.steps - split.group.size(0);
  return saved * split.shape.depth >= Tuning::depth_of_merge &&
         10 * saved >= ceil_div(split.tiles, workers) * split.steps;
}

Schedule plan(const Kernel& kernel, const GemmArguments& arguments, bool has_workspace) {
  const Sizes sizes = check_sizes(arguments);
  const TileShape& tile = kernel.tile;
  const std::int64_t tiles = count_tiles(sizes, tile);
  const std::int64_t steps = ceil_div(sizes.k, tile.depth);
  Schedule schedule{.shape = tile,
                    .grid = {ceil_div(sizes.n, tile.columns), ceil_div(sizes.m, tile.rows)},
                    .panel = narrow(arguments.panel > 0 ? arguments.panel : kernel.panel),
                    .tiles = narrow(tiles),
                    .steps = narrow(steps),
                    .whole_tiles = narrow(tiles),
                    .shares = narrow(tiles)};
  if (arguments.split == GemmSplit::none || tiles == 0 || steps <= 1) return schedule;
  const bool may_choose = arguments.split == GemmSplit::automatic;
  if (may_choose && (!has_workspace || &kernel == &plain)) return schedule;
  const Schedule unsplit = schedule;

  const std::int64_t workers =
      count_workers(kernel, arguments.deterministic ? Tuning::nominal_sms : sm_count());
  const std::int64_t most_parts =
      std::clamp<std::int64_t>(sizes.k / Tuning::min_part_depth, 1, Tuning::max_parts_of_tile);
  // Within one wave, stream-K's workers would be at different places of K, and share no loads.
  if (arguments.split == GemmSplit::split_k || (may_choose && tiles <= workers)) {
    const std::int64_t parts = arguments.parts > 0 ? std::min<std::int64_t>(arguments.parts, steps)
                                                   : std::min(workers / tiles, most_parts);
    if (parts <= 1) return schedule;
    schedule.whole_tiles = 0;
    schedule.group = EvenParts(steps, parts);
    schedule.shares = narrow(tiles * parts);
  } else {
    // Full waves stay whole: their workers go through K together, and so share their loads in L2.
    const std::int64_t wave = arguments.parts > 0 ? arguments.parts : workers;
    if (tiles % wave == 0) return schedule;
    schedule.group_tiles = tiles % wave;
    schedule.whole_tiles = tiles - schedule.group_tiles;
    const std::int64_t rest = narrow(schedule.group_tiles * steps);
    const std::int64_t most = arguments.parts > 0 ? rest : schedule.group_tiles * most_parts;
    schedule.group = EvenParts(rest, std::min(wave, most));
    schedule.shares = schedule.whole_tiles + schedule.group.parts();
  }
  if (may_choose && !split_pays(schedule, workers)) return unsplit;
  schedule.partials = static_cast<float*>(arguments.workspace.data);
  schedule.atomic = !arguments.deterministic;
  return schedule;
}

std::size_t bytes_of_partials(const Schedule& schedule) {
  if (schedule.whole_tiles == schedule.tiles) return 0;
  const std::int64_t slots = schedule.slot(schedule.tiles - 1, schedule.shares - 1) + 1;
  return slots * schedule.tile_size() * sizeof(float);
}

}  // namespace

bool has_aligned_results(const GemmArguments& arguments) {
  const auto aligned = [](const std::optional<TensorView>& t) { return !t || t->is_aligned(); };
  return arguments.out.has_aligned_rows() && aligned(arguments.bias) && aligned(arguments.residual);
}

void run(const Kernel& kernel, const GemmArguments& arguments, cudaStream_t stream) {
  const Schedule schedule = plan(kernel, arguments, arguments.workspace.bytes != 0);
  const std::size_t partial_bytes = bytes_of_partials(schedule);
  const DType dtype = arguments.a.dtype;
  const Extents& shape = arguments.out.shape;
  Checker checker;
  checker.input("a", arguments.a, sixteen_bit_types, arguments.a.shape);
  checker.input("b", arguments.b, {dtype}, arguments.b.shape);
  if (arguments.bias) checker.input("bias", *arguments.bias, {dtype}, {shape.back()});
  if (arguments.residual) checker.input("residual", *arguments.residual, {dtype}, shape);
  checker.output("out", arguments.out, {dtype, DType::f32}, shape);
  checker.workspace(arguments.workspace, partial_bytes);
  if (schedule.tiles == 0) return;

  if (schedule.atomic) {
    check_cuda(cudaMemsetAsync(schedule.partials, 0, partial_bytes, stream), "clearing partials");
  }
  kernel.launch(arguments, schedule, stream);
  if (partial_bytes > 0) launch_merge(arguments, schedule, stream);
}

}  // namespace gemm_parts

void gemm(const GemmArguments& arguments, cudaStream_t stream) {
  gemm_parts::run(gemm_parts::choose_kernel(arguments), arguments, stream);
}

std::size_t gemm_workspace_bytes(const GemmArguments& arguments) {
  using namespace gemm_parts;
  return bytes_of_partials(plan(choose_kernel(arguments), arguments, true));
}

}  // namespace tilecheck::kernels
