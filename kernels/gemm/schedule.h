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
  unsigned tile;
  unsigned first_step;
  unsigned steps;
  unsigned share;
};

// All tiles' steps are laid end to end and cut into shares, which the workers take in turn. Each of
// the first `whole_tiles` is one share. The rest form groups that are all cut alike: for split-K a
// group is one tile, and for stream-K there is just one group. Counts have 32 bits, since a GPU
// takes hundreds of cycles to divide 64.
struct Schedule {
  TileShape shape;
  layouts::GridPoint grid;  // one batch's tiles
  unsigned panel;
  unsigned tiles;
  unsigned steps;  // of each tile
  unsigned whole_tiles;
  unsigned group_tiles = 1;
  EvenParts group{};  // a group's steps
  unsigned shares;
  float* partials = nullptr;
  bool atomic = false;  // All segments of a tile add to one partial, which starts as zeros.

  [[nodiscard]] TILECHECK_ANYWHERE Corner corner(unsigned tile) const {
    const auto in_batch = static_cast<unsigned>(grid.x * grid.y);
    const auto [x, y] = layouts::tile_of_block<unsigned>(tile % in_batch, grid, panel);
    return {tile / in_batch, y * shape.rows, x * shape.columns};
  }

  [[nodiscard]] TILECHECK_ANYWHERE unsigned tile_size() const { return shape.rows * shape.columns; }

  // Each segment starts a share or a tile, so their sum tells segments apart, and counts up along
  // a tile.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t slot(unsigned tile, unsigned share) const {
    return tile - whole_tiles + (atomic ? 0 : share - whole_tiles);
  }

  // The dense tile that takes a segment's sums, or null if they are the tile's whole sums.
  [[nodiscard]] TILECHECK_ANYWHERE float* partial(const Segment& segment) const {
    if (segment.steps == steps) return nullptr;
    return partials + slot(segment.tile, segment.share) * tile_size();
  }

  // The share that has this step of a tile past the whole ones.
  [[nodiscard]] TILECHECK_ANYWHERE unsigned share_of(unsigned tile, unsigned step) const {
    const unsigned cut_tile = tile - whole_tiles;
    return whole_tiles + cut_tile / group_tiles * group.parts() +
           group.part_of(cut_tile % group_tiles * steps + step);
  }

  // Goes through one worker's segments: for (Walk walk(...); walk.next(segment);)
  class Walk {
   public:
    TILECHECK_ANYWHERE Walk(const Schedule& schedule, unsigned worker, unsigned workers)
        : all_(schedule), workers_(workers), share_(worker - workers) {}

    TILECHECK_ANYWHERE bool next(Segment& segment) {
      unsigned first = 0;
      if (steps_left_ > 0) {
        ++tile_;
      } else if (share_ += workers_; share_ < all_.whole_tiles) {
        tile_ = share_;
        steps_left_ = all_.steps;
      } else if (share_ < all_.shares) {
        const unsigned group = (share_ - all_.whole_tiles) / all_.group.parts();
        const unsigned part = (share_ - all_.whole_tiles) % all_.group.parts();
        tile_ = all_.whole_tiles + group * all_.group_tiles + all_.group.begin(part) / all_.steps;
        first = all_.group.begin(part) % all_.steps;
        steps_left_ = all_.group.size(part);
      } else {
        return false;
      }
      const unsigned steps = steps_left_ < all_.steps - first ? steps_left_ : all_.steps - first;
      steps_left_ -= steps;
      segment = {tile_, first, steps, share_};
      return true;
    }

   private:
    const Schedule& all_;
    unsigned workers_;
    unsigned share_;
    unsigned tile_ = 0;
    unsigned steps_left_ = 0;  // of the share
  };
};

}  // namespace tilecheck::kernels::gemm_parts
