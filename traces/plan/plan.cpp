#include "traces/plan/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "traces/plan/groups.h"

namespace tilecheck::traces::plan {
namespace {

// A split of K shorter than this is not worth its partial sums.
constexpr std::uint64_t shortest_split = 256;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

class Planner {
 public:
  Planner(const devices::Profile& device, const Matmul& matmul, Strategy strategy)
      : device_(device), cores_(device.sm_count()), work_(plan_.matmul) {
    work_ = matmul;
    plan_.strategy = strategy;
    plan_.tile_edge = device.plan.tile_edge;
  }

  Plan plan() && {
    lay_out_tiles();
    count_volumes();
    form_groups();
    count_traffic();
    add_up_time();
    return std::move(plan_);
  }

 private:
  template <class... Values>
  void note(fmt::format_string<Values...> line, Values&&... values) {
    plan_.working.push_back(fmt::format(line, std::forward<Values>(values)...));
  }

  void lay_out_tiles() {
    const Strategy strategy = plan_.strategy;
    const std::uint64_t edge = plan_.tile_edge;
    require((strategy == Strategy::k0) == (work_.k == 0),
            "vector-k0 is for K = 0, and nothing else is");
    require(strategy != Strategy::k1 || work_.k == 1, "vector-k1 needs K = 1");
    if (strategy == Strategy::matmul) {
      require(work_.batch <= 1 || work_.shares_b, "matmul needs one batch, or a shared B");
      work_.m *= std::exchange(work_.batch, 1);
      note("The batches fold into M = {}.", work_.m);
    }
    plan_.tile_rows = divide_up(work_.m, edge);
    plan_.tile_columns = divide_up(work_.n, edge);
    note("A batch has {} x {} tiles of {} x {}.", plan_.tile_rows, plan_.tile_columns, edge, edge);
    if (strategy == Strategy::merge_batch) {
      const std::uint64_t longest = std::max({work_.m, work_.n, std::uint64_t{1}});
      require(2 * longest <= edge, "merge-batch needs M and N of at most half a tile");
      plan_.merged_batches = std::clamp<std::uint64_t>(work_.batch, 1, edge / longest);
      note("{} batches lie along the diagonal of one tile.", plan_.merged_batches);
    }
    if (strategy == Strategy::stream_k) {
      require(work_.k >= 2, "stream-k needs K of at least 2");
      const std::uint64_t tiles = work_.batch * plan_.tile_rows * plan_.tile_columns;
      plan_.splits = std::max<std::uint64_t>(
          std::min(cores_ / std::max<std::uint64_t>(tiles, 1), work_.k / shortest_split), 2);
      note("K is split {} ways, for {} tiles on {} cores.", plan_.splits, tiles, cores_);
    }
  }

  void count_volumes() {
    const std::uint64_t outputs = work_.batch * work_.m * work_.n;
    // Nothing is read for an empty result.
    const std::uint64_t line_bytes = outputs != 0 ? work_.k * work_.input_bytes : 0;
    plan_.a_bytes = work_.batch * work_.m * line_bytes;
    plan_.b_bytes = (work_.shares_b ? 1 : work_.batch) * work_.n * line_bytes;
    plan_.output_bytes = outputs * work_.output_bytes;
    if (plan_.splits > 1) plan_.workspace_bytes = plan_.splits * outputs * partial_sum_bytes;
    const std::uint64_t inputs = plan_.a_bytes + plan_.b_bytes;
    const std::uint64_t all = inputs + plan_.output_bytes + plan_.workspace_bytes;
    const std::uint64_t one_batch = (work_.m + work_.n) * line_bytes;
    plan_.scene = choose_scene(all, one_batch, device_.l2.bytes);
    note("V_in = V_A + V_B = {} + {} = {} bytes, over all batches.", plan_.a_bytes, plan_.b_bytes,
         inputs);
    note("V_in + V_out + workspace = {} + {} + {} = {}, {} L2's {}.", inputs, plan_.output_bytes,
         plan_.workspace_bytes, all, plan_.output_to_l2() ? "within" : "more than",
         device_.l2.bytes);
    if (plan_.output_to_l2()) return note("S_A: the output stays in L2.");
    note("{}: one batch's inputs, {} bytes, {}; the output goes to global memory.",
         scene_names[static_cast<int>(plan_.scene)], one_batch,
         plan_.scene == Scene::a_batch_fits ? "fit" : "do not fit");
  }

  void form_groups() {
    plan_.wave = std::max<std::uint64_t>(cores_ / plan_.splits, 1);
    plan_.group.read_bytes = plan_.a_bytes + plan_.b_bytes;
    if (plan_.scene != Scene::in_groups) return;
    const Group& group = plan_.group = choose_group(plan_, plan_.wave, device_.l2.bytes);
    note("{} is cut into panels of {} strips, and {} passes each of them, {} at a time.",
         group.panels_b ? 'B' : 'A', group.panel, group.panels_b ? 'A' : 'B', group.width);
    note("What L2 loses between two uses is read again: {} bytes.",
         group.read_bytes - plan_.a_bytes - plan_.b_bytes);
  }

  void count_traffic() {
    const std::uint64_t from_dram = plan_.group.read_bytes;
    const std::uint64_t by_tiles =
        plan_.a_bytes * plan_.tile_columns +
        plan_.b_bytes * (work_.shares_b ? work_.batch : 1) * plan_.tile_rows;
    // A vector unit holds both operands of an outer product; a tile reads its own.
    const std::uint64_t asked =
        plan_.strategy == Strategy::k1 ? from_dram : std::max(by_tiles, from_dram);
    const std::uint64_t written = plan_.output_bytes + plan_.workspace_bytes;
    const bool stays = plan_.output_to_l2();
    plan_.dram_read_bytes = from_dram + (stays ? 0 : plan_.workspace_bytes);
    plan_.l2_read_bytes = asked - from_dram + (stays ? plan_.workspace_bytes : 0);
    (stays ? plan_.l2_write_bytes : plan_.dram_write_bytes) = written;
    note("The tiles read {} bytes: {} from global memory, and R = {} again from L2.", asked,
         from_dram, asked - from_dram);
    if (plan_.workspace_bytes != 0)
      note("The workspace lands where the output does, and is read back.");
  }

  void add_up_time() {
    const auto time = [&](const char* what, std::uint64_t bytes, double per_second) {
      const double us = static_cast<double>(bytes) / per_second * 1e6;
      note("{}: {} bytes / {:.3g} TB/s = {:.2f} us.", what, bytes, per_second / 1e12, us);
      return us;
    };
    const double l2_rate = 1e9 * device_.plan.l2_gb_per_second;
    plan_.bus_us = time("Bus", plan_.dram_read_bytes + plan_.dram_write_bytes,
                        device_.dram.bytes_per_second());
    plan_.l2_read_us = time("L2 reads", plan_.l2_read_bytes, l2_rate);
    plan_.l2_write_us = time("L2 writes", plan_.l2_write_bytes, l2_rate);
    if (device_.plan.tensor_tflops == 0 || plan_.strategy == Strategy::k0 ||
        plan_.strategy == Strategy::k1) {
      return note("Compute has no rate here, so the time is their sum: {:.2f} us.",
                  plan_.time_us());
    }
    // Merged batches also multiply the blocks off the diagonal, and throw them away.
    const double operations = 2.0 * static_cast<double>(work_.batch * work_.m * work_.n) *
                              static_cast<double>(work_.k * plan_.merged_batches);
    const double tflops = 2.0 * device_.plan.tensor_tflops / static_cast<double>(work_.input_bytes);
    plan_.compute_us = operations / tflops / 1e6;
    note("Compute: {:.4g} operations / {} TFLOP/s = {:.2f} us.", operations, tflops,
         *plan_.compute_us);
    note("It overlaps the sum of the others, so the time is {:.2f} us.", plan_.time_us());
  }

  const devices::Profile& device_;
  const std::uint64_t cores_;
  Plan plan_;
  Matmul& work_;
};

Strategy choose_strategy(const devices::Profile& device, const Matmul& matmul) {
  if (matmul.k <= 1) return matmul.k == 0 ? Strategy::k0 : Strategy::k1;
  const std::uint64_t edge = device.plan.tile_edge;
  const std::uint64_t tiles = matmul.batch * divide_up(matmul.m, edge) * divide_up(matmul.n, edge);
  // Splitting K gives idle cores work, but is not worth pushing the output out of L2.
  if (tiles != 0 && 2 * tiles <= device.sm_count() && matmul.k >= 16 * shortest_split &&
      Planner(device, matmul, Strategy::stream_k).plan().output_to_l2()) {
    return Strategy::stream_k;
  }
  if (matmul.batch <= 1 || matmul.shares_b) return Strategy::matmul;
  const std::uint64_t longest = std::max(matmul.m, matmul.n);
  if (2 * longest <= edge) return Strategy::merge_batch;
  return longest <= edge ? Strategy::iter_batch : Strategy::asw;
}

}  // namespace

double Plan::time_us() const {
  return std::max(bus_us + l2_read_us + l2_write_us, compute_us.value_or(0));
}

Scene choose_scene(std::uint64_t all_bytes, std::uint64_t one_batch_input_bytes,
                   std::uint64_t l2_bytes) {
  if (all_bytes <= l2_bytes) return Scene::all_fits;
  return one_batch_input_bytes <= l2_bytes ? Scene::a_batch_fits : Scene::in_groups;
}

Plan make_plan(const devices::Profile& device, const Matmul& matmul,
               std::optional<Strategy> forced) {
  // No count of bytes here can then pass 64 bits.
  double size = 1;
  for (const std::uint64_t extent : {matmul.batch, matmul.m, matmul.n, matmul.k}) {
    size *= static_cast<double>(std::max<std::uint64_t>(extent, 1));
  }
  require(size <= 0x1p59, "the case is too large: batch x M x N x K must be at most 2^59");
  return Planner(device, matmul, forced.value_or(choose_strategy(device, matmul))).plan();
}

}  // namespace tilecheck::traces::plan
