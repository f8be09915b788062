// Which worker, a block or a cluster, computes which part of a product.
#pragma once

#include <cstdint>

#include "kernels/common/partition.h"
#include "layouts/raster.h"

namespace tilecheck::kernels::gemm_parts {

// A worker takes a tile of the output, and goes through K in steps of `depth`.
struct TileShape {
  int rows;
  int columns;
  int depth;
};

// A tile's first element.
struct Corner {
  std::int64_t batch;
  std::int64_t row;
  std::int64_t column;
};

// Consecutive steps of one tile.
struct Segment {
  std::int64_t tile;
  std::int64_t first_step;
  std::int64_t steps;
  float* partial;  // the dense tile that takes its sums, or null if they are the whole sums
};

// All tiles' steps are laid end to end and cut into shares, which the workers take in turn. Each of
// the first `whole_tiles` is one share. The rest form groups that are all cut alike: for split-K a
// group is one tile, and for stream-K there is just one group.
struct Schedule {
  TileShape shape;
  layouts::GridPoint grid;  // one batch's tiles
  std::int64_t panel;
  std::int64_t tiles;
  std::int64_t steps;  // of each tile
  std::int64_t whole_tiles;
  EvenParts group{};  // a group's steps
  std::int64_t shares;
  float* partials = nullptr;
  bool atomic = false;  // All segments of a tile add to one partial, which starts as zeros.

  [[nodiscard]] TILECHECK_ANYWHERE Corner corner(std::int64_t tile) const {
    const std::int64_t batch = tile / (grid.x * grid.y);
    const auto [x, y] = layouts::tile_of_block(tile - batch * grid.x * grid.y, grid, panel);
    return {batch, y * shape.rows, x * shape.columns};
  }

  // Each segment starts a share or a tile, so their sum tells segments apart, and counts up along
  // a tile.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t slot(std::int64_t tile, std::int64_t share) const {
    return tile - whole_tiles + (atomic ? 0 : share - whole_tiles);
  }

  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t tile_size() const {
    return shape.rows * shape.columns;
  }

  // The share that has this step of a tile past the whole ones.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t share_of(std::int64_t tile,
                                                         std::int64_t step) const {
    const std::int64_t place = (tile - whole_tiles) * steps + step;
    return whole_tiles + place / group.items() * group.parts() +
           group.part_of(place % group.items());
  }

  // Goes through one worker's segments: for (Walk walk(...); walk.next(segment);)
  class Walk {
   public:
    TILECHECK_ANYWHERE Walk(const Schedule& schedule, std::int64_t worker, std::int64_t workers)
        : schedule_(schedule), workers_(workers), share_(worker - workers) {}

    TILECHECK_ANYWHERE bool next(Segment& segment) {
      const Schedule& all = schedule_;
      std::int64_t first = 0;
      if (steps_left_ > 0) {
        ++tile_;
      } else if ((share_ += workers_) < all.whole_tiles) {
        tile_ = share_;
        steps_left_ = all.steps;
      } else if (share_ < all.shares) {
        const std::int64_t group = (share_ - all.whole_tiles) / all.group.parts();
        const std::int64_t part = (share_ - all.whole_tiles) % all.group.parts();
        const std::int64_t place = group * all.group.items() + all.group.begin(part);
        tile_ = all.whole_tiles + place / all.steps;
        first = place % all.steps;
        steps_left_ = all.group.size(part);
      } else {
        return false;
      }
      const std::int64_t steps = steps_left_ < all.steps - first ? steps_left_ : all.steps - first;
      steps_left_ -= steps;
      segment = {tile_, first, steps, nullptr};
      if (steps < all.steps)
        segment.partial = all.partials + all.slot(tile_, share_) * all.tile_size();
      return true;
    }

   private:
    const Schedule& schedule_;
    std::int64_t workers_;
    std::int64_t share_;
    std::int64_t tile_ = 0;
    std::int64_t steps_left_ = 0;  // of the share
  };
};

}  // namespace tilecheck::kernels::gemm_parts
