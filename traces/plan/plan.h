// The analytic model of a batched matmul's traffic and time. docs/planner.md derives it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/devices/profile.h"

namespace tilecheck::traces::plan {

enum class Strategy : std::uint8_t { iter_batch, merge_batch, asw, stream_k, matmul, k0, k1 };
inline constexpr std::array<std::string_view, 7> strategy_names{
    "iter-batch", "merge-batch", "asw", "stream-k", "matmul", "vector-k0", "vector-k1"};

enum class Scene : std::uint8_t { all_fits, a_batch_fits, in_groups };
inline constexpr std::array<std::string_view, 3> scene_names{"S_A", "S_B", "S_C"};

// C[batch, m, n] = A[batch, m, k] B[batch, k, n]
struct Matmul {
  std::uint64_t batch = 1;
  std::uint64_t m = 0;
  std::uint64_t n = 0;
  std::uint64_t k = 0;
  std::uint64_t input_bytes = 2;  // of an element
  std::uint64_t output_bytes = 2;
  bool shares_b = false;  // all batches have one B
};

// In S_C, one input is cut into panels, and the other passes each panel, a few strips at a time.
// The tiles of a panel and of those strips are a group, and go along K together.
struct Group {
  bool panels_b = false;    // or else A
  std::uint64_t panel = 1;  // in strips, as is the next
  std::uint64_t width = 1;
  std::uint64_t read_bytes = 0;  // by all groups, from global memory
};

struct Plan {
  [[nodiscard]] bool output_to_l2() const { return scene == Scene::all_fits; }
  [[nodiscard]] double time_us() const;

  Matmul matmul;  // with its batches folded into m, if the strategy does that
  Strategy strategy = Strategy::asw;
  Scene scene = Scene::all_fits;
  std::uint64_t tile_edge = 0;
  std::uint64_t tile_rows = 0;
  std::uint64_t tile_columns = 0;
  std::uint64_t merged_batches = 1;
  std::uint64_t splits = 1;  // of k
  std::uint64_t wave = 1;    // the tiles that can run at once
  Group group;

  std::uint64_t a_bytes = 0;  // these four of all batches
  std::uint64_t b_bytes = 0;
  std::uint64_t output_bytes = 0;
  std::uint64_t workspace_bytes = 0;

  std::uint64_t dram_read_bytes = 0;
  std::uint64_t dram_write_bytes = 0;
  std::uint64_t l2_read_bytes = 0;  // that hit
  std::uint64_t l2_write_bytes = 0;

  double bus_us = 0;
  double l2_read_us = 0;
  double l2_write_us = 0;
  std::optional<double> compute_us;

  std::vector<std::string> working;
};

inline constexpr std::uint64_t partial_sum_bytes = 4;

constexpr std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

// The one rule for where output lands.
Scene choose_scene(std::uint64_t all_bytes, std::uint64_t one_batch_input_bytes,
                   std::uint64_t l2_bytes);

// Throws std::invalid_argument for a case that is too large, or that the strategy cannot do.
Plan make_plan(const devices::Profile& device, const Matmul& matmul,
               std::optional<Strategy> forced = std::nullopt);

}  // namespace tilecheck::traces::plan
