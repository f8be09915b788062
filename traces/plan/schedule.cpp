#include "traces/plan/schedule.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <stdexcept>
#include <vector>

#include "traces/plan/groups.h"

namespace tilecheck::traces::plan {
namespace {

using Kind = stream::Step::Kind;

enum Site : std::uint8_t { load_a, load_b, store_partial, load_partial, store_c };

constexpr std::uint64_t step_bytes = 256;  // of each row of A and B, along K
constexpr std::uint64_t legs_in_l2 = 32;
constexpr std::uint64_t most_tiles = 1 << 22;

struct Tile {
  std::uint64_t batch = 0;
  std::uint64_t row = 0;
  std::uint64_t column = 0;
};

// In S_C, the blocks that go along K together. They count themselves in at a flag after each leg of
// the way, and the next wave starts when they have all arrived. In S_B, a batch.
struct Wave {
  std::uint32_t flag = 0;    // even; the odd ones are for partial sums
  std::uint64_t blocks = 0;  // none if nothing waits for it
  std::uint64_t legs = 1;
};

// A and B have rows along K. C and the workspace lie tile by tile.
struct Matrix {
  const char* name;
  std::uint64_t address;
  std::uint64_t bytes;
};

class Scheduler {
 public:
  Scheduler(const devices::Profile& device, const Plan& plan, stream::TraceSink& sink)
      : device_(device),
        plan_(plan),
        work_(plan.matmul),
        sink_(sink),
        a_{"A", 1ULL << 48, plan.a_bytes},
        b_{"B", 2ULL << 48, plan.b_bytes},
        c_{"C", 3ULL << 48, plan.output_bytes},
        workspace_{"workspace", 4ULL << 48, plan.workspace_bytes} {}

  void emit() {
    const std::vector<Tile> tiles = tiles_in_order();
    sink_.on_process({1, "plan"});
    for (const Matrix& matrix : {a_, b_, c_, workspace_}) {
      if (matrix.bytes == 0) continue;
      using Event = stream::HostEvent::Kind;
      sink_.on_host_event({Event::allocation, matrix.address, matrix.bytes});
      sink_.on_host_event({Event::tensor, matrix.address, matrix.bytes, matrix.name});
    }
    const std::uint64_t per_block = plan_.scene == Scene::in_groups ? 1
                                    : plan_.strategy == Strategy::iter_batch
                                        ? plan_.tile_rows * plan_.tile_columns
                                        : plan_.merged_batches;
    sink_.begin_launch(launch(divide_up(tiles.size(), per_block) * plan_.splits));
    for (std::uint64_t first = 0; first < tiles.size(); first += per_block) {
      if (plan_.scene == Scene::in_groups && first == tiles_in_waves_) {
        begin_wave(std::span(tiles).subspan(first));
      } else if (plan_.scene == Scene::a_batch_fits) {
        admit_batch(tiles[first].batch);
      }
      for (std::uint64_t split = 0; split < plan_.splits; ++split) {
        block_ = {};
        block_.block = {{static_cast<std::uint32_t>(blocks_), 0, 0}, blocks_};
        ++blocks_;
        block_.warps.resize(1);
        for (std::uint64_t i = first; i < std::min(first + per_block, tiles.size()); ++i) {
          add_tile(tiles[i], split, i);
        }
        sink_.add_block(block_);
      }
    }
    sink_.end_launch(stream::LaunchEnd::complete);
  }

 private:
  [[nodiscard]] stream::LaunchRecord launch(std::uint64_t blocks) const {
    stream::KernelRecord kernel;
    kernel.name = strategy_names[static_cast<int>(plan_.strategy)];
    std::ranges::replace(kernel.name, '-', '_');
    for (const char* name : {"load A", "load B", "store partial", "load partial", "store C"}) {
      kernel.sites.push_back({name, 0, {}});
    }
    kernel.code.sites.resize(kernel.sites.size());
    stream::LaunchRecord launch{std::make_shared<stream::KernelRecord>(kernel), {}, 1};
    launch.shape.grid.x = static_cast<std::uint32_t>(blocks);
    launch.shape.block.x = events::warp_size;
    launch.shape.sm_count = device_.sm_count();
    return launch;
  }

  [[nodiscard]] std::vector<Tile> tiles_in_order() const {
    std::vector<Tile> tiles;
    for (std::uint64_t batch = 0; batch < work_.batch; ++batch) {
      for (std::uint64_t row = 0; row < plan_.tile_rows; ++row) {
        for (std::uint64_t column = 0; column < plan_.tile_columns; ++column) {
          tiles.push_back({batch, row, column});
        }
      }
    }
    if (plan_.scene == Scene::in_groups) {
      std::ranges::stable_sort(tiles, {}, [&](const Tile& tile) { return wave_of(tile); });
    } else {
      // A window of rows slides along the columns.
      const auto window = static_cast<std::uint64_t>(std::sqrt(device_.sm_count()));
      std::ranges::stable_sort(tiles, {}, [&](const Tile& tile) {
        return std::tuple(tile.batch, tile.row / window, tile.column);
      });
    }
    return tiles;
  }

  // A group with more tiles than there are cores takes several waves.
  [[nodiscard]] std::array<std::uint64_t, 4> wave_of(const Tile& tile) const {
    const Group& group = plan_.group;
    const std::uint64_t in_panels = group.panels_b ? tile.column : tile.row;
    const std::uint64_t passing = group.panels_b ? tile.row : tile.column;
    return {tile.batch, in_panels / group.panel, passing / group.width,
            in_panels % group.panel / plan_.wave};
  }

  // `tiles` are those from its first on.
  void begin_wave(std::span<const Tile> tiles) {
    const auto is_later = [&](const Tile& tile) { return wave_of(tile) != wave_of(tiles.front()); };
    const std::uint64_t count = std::ranges::find_if(tiles, is_later) - tiles.begin();
    const bool is_whole_batch = count == plan_.tile_rows * plan_.tile_columns && !work_.shares_b;
    const std::uint64_t strips = std::min(plan_.group.panel, plan_.wave) + plan_.group.width;
    const std::uint64_t bytes = strips * plan_.tile_edge * work_.k * work_.input_bytes;
    before_ = is_whole_batch ? Wave{} : wave_;
    wave_ = {.flag = (wave_.flag + 2) % stream::most_flags,
             .blocks = count * plan_.splits,
             .legs = divide_up(bytes, device_.l2.bytes / legs_in_l2)};
    tiles_in_waves_ += count;
  }

  // No more batches run at once than L2 has room for.
  void admit_batch(std::uint64_t batch) {
    const std::uint64_t tiles = plan_.tile_rows * plan_.tile_columns;
    const auto bytes = static_cast<double>((work_.m + work_.n) * work_.k * work_.input_bytes);
    const auto room = static_cast<std::uint64_t>(
        std::max(surely_kept * static_cast<double>(device_.l2.bytes) / (bytes + 1), 1.0));
    if (tiles == 1 || room >= std::min<std::uint64_t>(work_.batch, device_.sm_count() + 1)) return;
    const auto wave_of_batch = [&](std::uint64_t index) {
      return Wave{static_cast<std::uint32_t>(2 * index % stream::most_flags), tiles * plan_.splits};
    };
    wave_ = wave_of_batch(batch);
    if (batch >= room) before_ = wave_of_batch(batch - room);
  }

  void await(const Wave& wave, std::uint64_t legs) {
    if (wave.blocks == 0) return;
    block_.warps[0].push(
        {Kind::flag_wait, wave.flag, static_cast<std::int32_t>(legs * wave.blocks)});
  }

  void add_tile(const Tile& tile, std::uint64_t split, std::uint64_t number) {
    const std::uint64_t edge = plan_.tile_edge;
    const std::uint64_t row = tile.batch * work_.m + tile.row * edge;
    const std::uint64_t column = tile.column * edge;
    const std::uint64_t rows = std::min(edge, work_.m - tile.row * edge);
    const std::uint64_t columns = std::min(edge, work_.n - column);
    const std::uint64_t pitch = work_.k * work_.input_bytes;
    const std::uint64_t b_row = (work_.shares_b ? 0 : tile.batch * work_.n) + column;
    const std::uint64_t steps = divide_up(pitch, step_bytes);
    const auto start_of = [&](std::uint64_t leg) {
      return steps * (split * wave_.legs + leg) / (plan_.splits * wave_.legs);
    };
    constexpr auto copies = static_cast<std::uint32_t>(events::Completion::copy_group);
    await(before_, before_.legs);
    for (std::uint64_t leg = 0; leg < wave_.legs; ++leg) {
      if (leg != 0) await(wave_, leg);
      for (std::uint64_t step = start_of(leg); step < start_of(leg + 1); ++step) {
        const std::uint64_t along = step * step_bytes;
        const std::uint64_t bytes = std::min(step_bytes, pitch - along);
        access(load_a, a_.address + row * pitch, along, rows, bytes, pitch);
        access(load_b, b_.address + b_row * pitch, along, columns, bytes, pitch);
        block_.warps[0].push({Kind::commit, copies});
        block_.warps[0].push({Kind::group_wait, copies, 2});
      }
      if (wave_.blocks != 0) block_.warps[0].push({Kind::flag_write, wave_.flag});
    }
    const auto access_tile = [&](Site site, std::uint64_t matrix, std::uint64_t element_bytes) {
      access(site, matrix + (row * work_.n + column * rows) * element_bytes, 0, rows,
             columns * element_bytes, columns * element_bytes);
    };
    if (plan_.splits > 1) {
      const auto partial = [&](Site site, std::uint64_t of_split) {
        access_tile(site, workspace_.address + workspace_.bytes / plan_.splits * of_split,
                    partial_sum_bytes);
      };
      // The last split adds them all up, once the others have counted themselves in.
      const auto flag = static_cast<std::uint32_t>((2 * number + 1) % stream::most_flags);
      partial(store_partial, split);
      block_.warps[0].push({Kind::flag_write, flag});
      if (split + 1 != plan_.splits) return;
      block_.warps[0].push({Kind::flag_wait, flag, static_cast<std::int32_t>(plan_.splits)});
      for (std::uint64_t other = 0; other < plan_.splits; ++other) partial(load_partial, other);
    }
    access_tile(store_c, c_.address, work_.output_bytes);
  }

  void access(Site site, std::uint64_t origin, std::uint64_t offset, std::uint64_t rows,
              std::uint64_t bytes, std::uint64_t pitch) {
    stream::Pattern pattern;
    pattern.site = site;
    const bool stores = site == store_partial || site == store_c;
    pattern.mode.kind = stores ? events::AccessKind::store : events::AccessKind::load;
    pattern.mode.asynchronous = true;
    if (stores && !plan_.output_to_l2()) pattern.mode.l2_eviction = events::Eviction::no_allocate;
    if (site == load_partial) pattern.mode.l2_eviction = events::Eviction::first;
    const bool contiguous = bytes == pitch;
    pattern.rows = contiguous ? 1 : rows;
    pattern.bytes = contiguous ? rows * bytes : bytes;
    pattern.stride = static_cast<std::int64_t>(pitch);
    pattern.origin = origin;
    // A and B take turns.
    std::vector<stream::Pattern>& patterns = block_.patterns;
    auto known = std::find(patterns.end() - std::min<std::ptrdiff_t>(std::ssize(patterns), 2),
                           patterns.end(), pattern);
    if (known == patterns.end()) known = patterns.insert(known, pattern);
    block_.warps[0].push({Kind::access, static_cast<std::uint32_t>(known - patterns.begin()),
                          static_cast<std::int32_t>(offset)});
  }

  const devices::Profile& device_;
  const Plan& plan_;
  const Matmul& work_;
  stream::TraceSink& sink_;
  const Matrix a_, b_, c_, workspace_;
  stream::BlockStream block_;
  std::uint64_t blocks_ = 0;
  Wave wave_;
  Wave before_;
  std::uint64_t tiles_in_waves_ = 0;
};

}  // namespace

void emit_schedule(const devices::Profile& device, const Plan& plan, stream::TraceSink& sink) {
  const std::uint64_t tiles = plan.matmul.batch * plan.tile_rows * plan.tile_columns;
  if (tiles == 0) throw std::invalid_argument("an empty result has no schedule");
  const std::uint64_t bytes =
      plan.a_bytes + plan.b_bytes + plan.output_bytes + plan.workspace_bytes;
  if (bytes > device.dram.bytes) {
    throw std::invalid_argument(
        "the matrices do not fit the device's memory, so there is no trace");
  }
  if (tiles > most_tiles || plan.matmul.k * plan.matmul.input_bytes > INT32_MAX) {
    throw std::invalid_argument("a trace takes at most 4 Mi tiles, and rows of 2 GiB");
  }
  Scheduler(device, plan, sink).emit();
}

}  // namespace tilecheck::traces::plan
