// Which thread holds each element of a tile, and in which of its registers.
#pragma once

#include <concepts>
#include <cstdint>

#include "layouts/algebra.h"

namespace tilecheck::layouts {

template <std::integral Index>
struct Coordinate {
  Index i;
  Index j;
};

// Copy r of element (i, j) is in slot slots(i, j, r), which is thread + threads * index.
struct Fragment {
  Layout slots;
  Layout elements;  // the inverse
  std::int64_t threads;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t replicas;  // how many threads hold each element

  TILECHECK_ANYWHERE Fragment(const Layout& slots, std::int64_t threads)
      : slots(slots),
        threads(threads),
        rows(slots.extent(0)),
        columns(slots.extent(1)),
        replicas(slots.extent(2)) {
    require(slots.rank == 3 && threads >= 1 && is_bijective(slots) && slots.size() % threads == 0,
            "a fragment must put one element in each register of each thread");
    elements = inverse(slots);
  }

  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t registers() const { return slots.size() / threads; }

  template <std::integral Index>
  [[nodiscard]] TILECHECK_ANYWHERE Index thread(Index i, Index j, Index replica = 0) const {
    return slots(i, j, replica) % static_cast<Index>(threads);
  }

  template <std::integral Index>
  [[nodiscard]] TILECHECK_ANYWHERE Index index(Index i, Index j, Index replica = 0) const {
    return slots(i, j, replica) / static_cast<Index>(threads);
  }

  // element(thread(i, j, r), index(i, j, r)) is (i, j), for every r.
  template <std::integral Index>
  [[nodiscard]] TILECHECK_ANYWHERE Coordinate<Index> element(Index thread, Index index) const {
    const auto height = static_cast<Index>(rows);
    const Index flat = elements(thread + static_cast<Index>(threads) * index);
    return {flat % height, flat / height % static_cast<Index>(columns)};
  }
};

enum class Mma : std::uint8_t { mma, wgmma };

// The 32-bit accumulator of mma.m16n8. Each warp of a grid of warps owns one block of the tile.
TILECHECK_ANYWHERE Fragment mma_accumulator(std::int64_t rows, std::int64_t columns,
                                            std::int64_t warps_down = 2,
                                            std::int64_t warps_across = 2) {
  require(warps_down >= 1 && warps_across >= 1 && warps_down * warps_across <= 32,
          "a block has from 1 to 32 warps");
  require(rows % (16 * warps_down) == 0 && columns % (8 * warps_across) == 0,
          "for mma, each warp's share of the tile must be a multiple of 16x8");
  const std::int64_t threads = 32 * warps_down * warps_across;
  const std::int64_t down = rows / warps_down / 16;
  const std::int64_t across = columns / warps_across / 8;
  const Layout i = line({{8, 4}, {2, 2 * threads}, {down, 4 * across * threads}, {warps_down, 32}});
  const Layout j =
      line({{2, threads}, {4, 1}, {across, 4 * threads}, {warps_across, 32 * warps_down}});
  return {nest(i, j, Layout{}), threads};
}

// The 32-bit accumulator of wgmma.m64. Each warpgroup owns one band of rows.
TILECHECK_ANYWHERE Fragment wgmma_accumulator(std::int64_t rows, std::int64_t columns,
                                              std::int64_t warpgroups = 1) {
  require(warpgroups >= 1 && warpgroups <= 8, "a block has from 1 to 8 warpgroups");
  require(rows % (64 * warpgroups) == 0 && columns % 8 == 0,
          "for wgmma, each warpgroup's share of the tile must be a multiple of 64x8");
  const std::int64_t threads = 128 * warpgroups;
  const std::int64_t down = rows / warpgroups / 64;
  const Layout i =
      line({{8, 4}, {2, 2 * threads}, {4, 32}, {down, columns / 2 * threads}, {warpgroups, 128}});
  const Layout j = line({{2, threads}, {4, 1}, {columns / 8, 4 * threads}});
  return {nest(i, j, Layout{}), threads};
}

// The default, on 128 threads.
TILECHECK_ANYWHERE Fragment accumulator(Mma mma, std::int64_t rows, std::int64_t columns) {
  return mma == Mma::mma ? mma_accumulator(rows, columns) : wgmma_accumulator(rows, columns);
}

// True if the instruction can write the fragment, a smallest tile at a time.
TILECHECK_ANYWHERE bool suits(Mma mma, const Fragment& fragment) {
  const Fragment atom = mma == Mma::mma ? mma_accumulator(16, 8, 1, 1) : wgmma_accumulator(64, 8);
  if (fragment.rows % atom.rows != 0 || fragment.columns % atom.columns != 0) return false;
  if (fragment.threads % atom.threads != 0) return false;
  for (int axis = 0; axis < 2; ++axis) {
    const Layout actual = fragment.slots.axis(axis);
    const Layout wanted = atom.slots.axis(axis);
    for (std::int64_t n = 0; n < actual.size(); ++n) {
      const std::int64_t slot = wanted(n % wanted.size());
      const std::int64_t step = slot % atom.threads + slot / atom.threads * fragment.threads;
      if (actual(n) != actual(n - n % wanted.size()) + step) return false;
    }
  }
  return true;
}

// One value for each row, such as its maximum, held by every thread that holds part of the row.
TILECHECK_ANYWHERE Fragment reduce_rows(const Fragment& tile) {
  Layout rows = tile.slots.axis(0);
  Layout holders;
  for (int m = 0; m < tile.slots.mode_count; ++m) {
    const Mode mode = tile.slots.modes[m];
    const bool picks_thread = mode.stride < tile.threads;
    require(!picks_thread || mode.stride * mode.extent <= tile.threads,
            "each mode must step through either threads or registers");
    if (tile.slots.axis_of[m] == 0) continue;
    if (picks_thread) {
      holders.push(mode);
      continue;
    }
    // The registers of this mode fall away, and the later ones close up.
    for (int r = 0; r < rows.mode_count; ++r) {
      if (tile.slots.modes[r].stride > mode.stride) rows.modes[r].stride /= mode.extent;
    }
  }
  return {nest(rows, Layout{}, holders), tile.threads};
}

}  // namespace tilecheck::layouts
