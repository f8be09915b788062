#include <cuda.h>

#include "tests/accuracy/support/probe.cuh"
#include "tests/accuracy/support/products.h"
#include "tests/accuracy/support/tiles.cuh"

namespace {

constexpr int tile_rows = 128;
constexpr int a_bytes = tile_rows * tile_row_bytes;

// The first row (y) and column (x) of the index-th tile.
__device__ int2 tile_corner(const Gemm& gemm, int index, int rows, int columns) {
  const int per_panel = gemm.panel * (gemm.n / columns);
  const int first = index / per_panel * gemm.panel;
  const int height = min(gemm.panel, gemm.m / rows - first);
  return {index % per_panel / height * columns, (first + index % per_panel % height) * rows};
}

constexpr int mma_stages = 3;

__global__ __launch_bounds__(256, 2) void mma_gemm(Gemm gemm, const Bf16* a, const Bf16* b,
                                                   Bf16* c) {
  const int2 corner = tile_corner(gemm, blockIdx.x, tile_rows, tile_rows);
  const auto stage = [](int step) { return dynamic_shared() + step % mma_stages * 2 * a_bytes; };
  const auto load = [&](int step) {
    if (const int k = step * tile_depth; k < gemm.k) {
      copy_tile<tile_rows, 256>(stage(step), a + corner.y * gemm.k + k, gemm.k);
      copy_tile<tile_rows, 256>(stage(step) + a_bytes, b + corner.x * gemm.k + k, gemm.k);
    }
    commit_copies();
  };
  const int row = threadIdx.x / 128 * 64;
  const int column = threadIdx.x / 32 % 4 * 32;
  float sums[4][4][4] = {};
  for (int step = 0; step < mma_stages - 1; ++step) load(step);
#pragma unroll 1
  for (int step = 0; step < gemm.k / tile_depth; ++step) {
    await_copies<mma_stages - 2>();
    load(step + mma_stages - 1);
#pragma unroll
    for (int group = 0; group < 4; ++group) {
      unsigned right[2][4];
      for (int j = 0; j < 2; ++j) {
        load_fragment(right[j], stage(step) + a_bytes, column + 16 * j, group);
      }
      for (int i = 0; i < 4; ++i) {
        unsigned left[4];
        load_fragment(left, stage(step), row + 16 * i, group);
        for (int j = 0; j < 4; ++j) {
          multiply_add(sums[i][j], left, right[j / 2][j % 2], right[j / 2][j % 2 + 2]);
        }
      }
    }
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      store_sums(c + (corner.y + row + 16 * i) * gemm.n + corner.x + column + 8 * j, gemm.n,
                 sums[i][j]);
    }
  }
}

__device__ void await_phase(unsigned barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

__device__ void arrive_in_block(unsigned barrier, unsigned rank) {
  asm volatile(
      "{ .reg .b32 remote;\n"
      "mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

__device__ void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

template <bool ToBothBlocks>
__device__ void copy_box(unsigned to, const CUtensorMap& map, int k, int row, unsigned barrier) {
  if constexpr (ToBothBlocks) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
        "l"(&map), "r"(k), "r"(row), "r"(barrier), "h"(static_cast<unsigned short>(3))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3}], [%4];" ::"r"(to),
        "l"(&map), "r"(k), "r"(row), "r"(barrier)
        : "memory");
  }
}

__device__ std::uint64_t descriptor(unsigned address) {
  return (address & 0x3FFFF) / 16 | 1ULL << 16 | 8ULL * tile_row_bytes / 16 << 32 | 1ULL << 62;
}

#define EIGHT(d, i)                                                                           \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])

__device__ void multiply_add_async(float (&d)[64], unsigned a, unsigned b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;"
      : EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24), EIGHT(d, 32), EIGHT(d, 40),
        EIGHT(d, 48), EIGHT(d, 56)
      : "l"(descriptor(a)), "l"(descriptor(b)));
}

// A tile has `Halves` times 128 columns. Two warpgroups multiply, and one more warp copies.
template <int Halves, int Blocks>
struct Pipeline {
  static constexpr int threads = 288;
  static constexpr int stages = 2 + Halves;
  static constexpr int stage_bytes = (1 + Halves) * a_bytes;
  static constexpr int shared_bytes = stages * (stage_bytes + 16);

  __device__ static unsigned stage(int i) { return dynamic_shared() + i % stages * stage_bytes; }
  __device__ static unsigned full(int i) {
    return dynamic_shared() + stages * stage_bytes + i % stages * 16;
  }
  __device__ static unsigned empty(int i) { return full(i) + 8; }

  __device__ static void produce(int i, const CUtensorMap& a, const CUtensorMap& b, int2 corner,
                                 int k) {
    if (i >= stages) await_phase(empty(i), (i / stages - 1) % 2);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full(i)),
                 "n"(stage_bytes)
                 : "memory");
    copy_box<false>(stage(i), a, k, corner.y, full(i));
    for (int half = blockIdx.x % Blocks; half < Halves; half += Blocks) {
      copy_box<Blocks == 2>(stage(i) + (1 + half) * a_bytes, b, k, corner.x + half * 128, full(i));
    }
  }

  __device__ static void consume(int i, float (&sums)[Halves][64]) {
    await_phase(full(i), i / stages % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int offset = 0; offset < tile_row_bytes; offset += 32) {
      for (int half = 0; half < Halves; ++half) {
        multiply_add_async(sums[half], stage(i) + threadIdx.x / 128 * a_bytes / 2 + offset,
                           stage(i) + (1 + half) * a_bytes + offset);
      }
    }
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (threadIdx.x % 32 >= Blocks) return;
    if constexpr (Blocks == 1) {
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty(i)) : "memory");
    } else {
      arrive_in_block(empty(i), threadIdx.x % 32);
    }
  }
};

template <int Halves, int Blocks>
__global__ __launch_bounds__(288, 3 - Halves) void wgmma_gemm(Gemm gemm,
                                                              const __grid_constant__ CUtensorMap a,
                                                              const __grid_constant__ CUtensorMap b,
                                                              Bf16* c) {
  using Pipe = Pipeline<Halves, Blocks>;
  if (threadIdx.x < Pipe::stages) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1;\nmbarrier.init.shared.b64 [%1], %2;\n"
        "fence.mbarrier_init.release.cluster;" ::"r"(Pipe::full(threadIdx.x)),
        "r"(Pipe::empty(threadIdx.x)), "n"(8 * Blocks)
        : "memory");
  }
  Blocks == 1 ? __syncthreads() : sync_cluster();
  const int tiles = gemm.m / tile_rows * (gemm.n / 128 / Halves);
  const int steps = gemm.k / tile_depth;
  for (int tile = blockIdx.x, first = 0; tile < tiles; tile += gridDim.x, first += steps) {
    int2 corner = tile_corner(gemm, tile / Blocks, Blocks * tile_rows, Halves * 128);
    corner.y += tile % Blocks * tile_rows;
    if (threadIdx.x == 256) {
      for (int i = 0; i < steps; ++i) Pipe::produce(first + i, a, b, corner, i * tile_depth);
    } else if (threadIdx.x < 256) {
      float sums[Halves][64] = {};
#pragma unroll 1
      for (int i = 0; i < steps; ++i) Pipe::consume(first + i, sums);
#pragma unroll
      for (int j = 0; j < 16 * Halves; ++j) {
        store_sums(c + (corner.y + threadIdx.x / 32 * 16) * gemm.n + corner.x + 8 * j, gemm.n,
                   sums[j / 16] + j % 16 * 4);
      }
    }
  }
  if (Blocks != 1) sync_cluster();
}

CUtensorMap tensor_map(Bf16* data, cuuint64_t rows, cuuint64_t columns) {
  decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode),
                                   12000, cudaEnableDefault);
  const cuuint64_t shape[] = {columns, rows};
  const cuuint64_t stride = columns * sizeof(Bf16);
  const cuuint32_t box[] = {tile_depth, tile_rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, data, shape, &stride, box, steps,
         CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
         CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

struct Matrices {
  explicit Matrices(const Gemm& gemm)
      : a(2UL * gemm.m * gemm.k), b(2UL * gemm.n * gemm.k), c(2UL * gemm.m * gemm.n) {
    name_tensor("A", a, 2UL * gemm.m * gemm.k);
    name_tensor("B", b, 2UL * gemm.n * gemm.k);
    name_tensor("C", c, 2UL * gemm.m * gemm.n);
  }

  Buffer<Bf16> a, b, c;
};

template <int Halves, int Blocks>
void launch_wgmma(const char* name, const Gemm& gemm, int blocks) {
  using Pipe = Pipeline<Halves, Blocks>;
  const Matrices matrices(gemm);
  const auto kernel = wgmma_gemm<Halves, Blocks>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Pipe::shared_bytes);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {Blocks, 1, 1};
  const cudaLaunchConfig_t config{dim3(blocks), dim3(Pipe::threads), Pipe::shared_bytes, nullptr,
                                  &cluster,     Blocks - 1};
  cudaLaunchKernelEx(&config, kernel, gemm, tensor_map(matrices.a, gemm.m, gemm.k),
                     tensor_map(matrices.b, gemm.n, gemm.k), static_cast<Bf16*>(matrices.c));
  label(name, gemm.m, gemm.n, gemm.k, gemm.panel);
}

int count_tiles(const Gemm& gemm) { return gemm.m / tile_rows * (gemm.n / tile_rows); }

}  // namespace

void probe_mma_gemm(Gemm gemm) {
  constexpr int shared_bytes = mma_stages * 2 * a_bytes;
  const Matrices matrices(gemm);
  cudaFuncSetAttribute(mma_gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  mma_gemm<<<count_tiles(gemm), 256, shared_bytes>>>(gemm, matrices.a, matrices.b, matrices.c);
  label("mma GEMM, m n k panel", gemm.m, gemm.n, gemm.k, gemm.panel);
}

void probe_wgmma_gemm(Gemm gemm) {
  launch_wgmma<1, 1>("wgmma GEMM, m n k panel", gemm, count_tiles(gemm));
}

void probe_persistent_gemm(Gemm gemm) {
  launch_wgmma<2, 1>("persistent GEMM, m n k panel", gemm, 132);
}

void probe_multicast_gemm(Gemm gemm) {
  launch_wgmma<2, 2>("multicast GEMM, m n k panel", gemm, count_tiles(gemm) / 2);
}
