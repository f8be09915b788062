// A row that a block reads once, and keeps in its threads' registers.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/launch.h"
#include "kernels/common/pack.cuh"
#include "kernels/common/partition.h"
#include "kernels/ptx/shared.cuh"
#include "layouts/layout.h"

namespace tilecheck::kernels {

struct RowTuning {
  static constexpr int packs_per_thread = 4;  // all in flight at once
  static constexpr int max_threads = 1024;
};

// One thread's packs of a row, whose length Width divides. A row that is too long for the block's
// registers is taken a span at a time, and loaded again for each pass.
template <class T, int Width>
class RowShare {
 public:
  // A block for each row, with as few warps as hold it.
  static LaunchShape launch_shape(std::int64_t rows, std::int64_t columns) {
    const std::int64_t warps = ceil_div(columns / Width, ptx::warp_size * count);
    return {rows, static_cast<int>(std::clamp<std::int64_t>(warps * ptx::warp_size, ptx::warp_size,
                                                            RowTuning::max_threads))};
  }

  __device__ RowShare(const T* row, std::int64_t columns) : row_(row), length_(columns / Width) {}

  // Calls visit(pack, its index in the row) for each of this thread's packs.
  template <class Visit>
  __device__ void for_each_pack(Visit visit) {
    const unsigned span = blockDim.x * count;
    const bool must_load = !loaded_ || length_ > span;
    loaded_ = true;
#pragma unroll 1
    for (std::int64_t first = 0; first < length_; first += span) {
      const unsigned left = length_ - first < span ? length_ - first : span;
#pragma unroll
      for (int p = 0; p < count; ++p) {
        if (must_load && place(p) < left) packs_[p].load(row_, first + place(p));
      }
#pragma unroll
      for (int p = 0; p < count; ++p) {
        if (place(p) < left) visit(packs_[p], first + place(p));
      }
    }
  }

  template <class Visit>
  __device__ void for_each_value(Visit visit) {
    for_each_pack([&](const Pack<T, Width>& pack, std::int64_t) {
#pragma unroll
      for (int i = 0; i < Width; ++i) visit(pack[i]);
    });
  }

 private:
  static constexpr int count = RowTuning::packs_per_thread;

  // Where this thread's pack p lies in a span. A warp's lanes take neighbours, so loads coalesce.
  __device__ static unsigned place(int p) {
    constexpr layouts::Layout thread_places =
        layouts::line({{ptx::warp_size, 1}, {ptx::warp_size, ptx::warp_size * count}});
    return thread_places(threadIdx.x) + p * ptx::warp_size;
  }

  const T* row_;
  std::int64_t length_;  // in packs
  bool loaded_ = false;
  Pack<T, Width> packs_[count];
};

}  // namespace tilecheck::kernels
