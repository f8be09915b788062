#include "traces/plan/groups.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

namespace tilecheck::traces::plan {
namespace {

// If the sets fill evenly, it is all lost between these shares.
constexpr double first_loss = 0.9;
constexpr double last_loss = 1.1;
constexpr double tolerated_doubt = 0.04;  // of the bytes that are read

// Rows of A, or columns of B, cut into pieces of a number of strips.
struct Pieces {
  Pieces(std::uint64_t lines, std::uint64_t piece_lines, double line_bytes)
      : count(static_cast<double>(divide_up(lines, piece_lines))),
        all(static_cast<double>(lines) * line_bytes),
        full(static_cast<double>(std::min(piece_lines, lines)) * line_bytes),
        last(all - (count - 1) * full) {}

  double count;
  double all;  // bytes, as are the next
  double full;
  double last;
};

// Of the bytes that are used again, those that come from global memory.
struct Misses {
  // Between two uses of a byte, from `least` to `most` bytes are touched.
  void add(double bytes, double least, double most) {
    least /= l2_bytes;
    most /= l2_bytes;
    if (most > surely_kept && least < surely_gone) doubtful += bytes;
    if (most > first_loss && least < last_loss) very_doubtful += bytes;
    const auto lost = [](double share) {
      return std::clamp((share - first_loss) / (last_loss - first_loss), 0.0, 1.0);
    };
    expected += bytes * (lost(least) + 2 * lost((least + most) / 2) + lost(most)) / 4;
  }

  double l2_bytes = 0;
  double expected = 0;
  double doubtful = 0;
  double very_doubtful = 0;
};

struct Candidate {
  Group group;
  bool is_very_doubtful = false;
  bool is_doubtful = false;
  bool wastes_cores = false;

  [[nodiscard]] auto demerit() const {
    return std::tuple(is_very_doubtful, is_doubtful, wastes_cores, group.read_bytes);
  }
};

Candidate assess(const Plan& plan, Group group, std::uint64_t wave, std::uint64_t l2_bytes) {
  const Matmul& work = plan.matmul;
  const auto line_bytes = static_cast<double>(work.k * work.input_bytes);
  const Pieces panels(group.panels_b ? work.n : work.m, group.panel * plan.tile_edge, line_bytes);
  const Pieces passing(group.panels_b ? work.m : work.n, group.width * plan.tile_edge, line_bytes);
  const auto batches = static_cast<double>(work.batch);
  Misses misses{static_cast<double>(l2_bytes)};

  // A panel is used again by its next group, after the rest of one's strips and the start of the
  // other's. One that is taller than a wave sees both whole.
  const double strips = group.panel > wave ? 2 * passing.full : passing.full;
  for (const auto& [panel, count] :
       {std::pair(panels.full, panels.count - 1), std::pair(panels.last, 1.0)}) {
    if (passing.count < 2) break;
    misses.add(batches * count * (passing.count - 2) * panel, panel + passing.full, panel + strips);
    misses.add(batches * count * panel, panel + passing.last, panel + strips);
  }
  // The other input is used again by the next panel, after all of itself.
  const double between = passing.count > 1 || group.panel > wave ? 2 : 1;
  const auto pass_again = [&](double times, double least_panel) {
    misses.add(times * passing.all, passing.all + least_panel, passing.all + between * panels.full);
  };
  if (panels.count > 1) {
    pass_again(batches * (panels.count - 2), panels.full);
    pass_again(batches, panels.last);
  }
  if (work.shares_b && group.panels_b) {
    misses.add((batches - 1) * panels.all, panels.all + passing.all, panels.all + 2 * passing.all);
  } else if (work.shares_b) {
    pass_again(batches - 1, panels.last);
  }

  group.read_bytes = plan.a_bytes + plan.b_bytes + static_cast<std::uint64_t>(misses.expected);
  const std::uint64_t busiest = std::min(wave, plan.tile_rows * plan.tile_columns);
  const double tolerated = tolerated_doubt * static_cast<double>(group.read_bytes);
  return {group, misses.very_doubtful > tolerated, misses.doubtful > tolerated,
          2 * group.panel * group.width < busiest};
}

}  // namespace

Group choose_group(const Plan& plan, std::uint64_t wave, std::uint64_t l2_bytes) {
  const std::uint64_t strip_bytes = plan.tile_edge * plan.matmul.k * plan.matmul.input_bytes;
  const auto room =
      static_cast<std::uint64_t>(surely_kept * static_cast<double>(l2_bytes)) / strip_bytes;
  std::optional<Candidate> best;
  for (const bool panels_b : {false, true}) {
    const std::uint64_t kept = panels_b ? plan.tile_columns : plan.tile_rows;
    const std::uint64_t passing = panels_b ? plan.tile_rows : plan.tile_columns;
    const auto consider = [&](std::uint64_t panel, std::uint64_t width) {
      const Candidate next = assess(plan, {panels_b, panel, width}, wave, l2_bytes);
      if (!best || next.demerit() < best->demerit()) best = next;
    };
    // Of equals, the one that keeps the most cores busy comes first.
    if (room > wave + 2 && kept > wave) consider(std::min(room - 2, kept), 1);
    for (std::uint64_t panel = std::min(wave, kept); panel != 0; --panel) {
      for (std::uint64_t width = std::min(wave / panel, passing); width != 0; --width) {
        consider(panel, width);
      }
    }
  }
  return best.value_or(Candidate{}).group;
}

}  // namespace tilecheck::traces::plan
