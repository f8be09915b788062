// Tensor cores and asynchronous copies.
#pragma once

#include <cstdint>

#include "probe.cuh"

// Two bf16 values of either sign between 1/2 and 2. Busy data draws more power than zeros do, and
// that lowers the clock.
__device__ inline unsigned noise(unsigned seed) {
  return (scramble(seed) & 0x80FF80FF) | 0x3F003F00;
}

template <int Chains>
__global__ void multiply_by_warp(int turns) {
  float sums[Chains][4] = {};
  unsigned in[6];
  for (int i = 0; i < 6; ++i) in[i] = noise(thread_index() * 6 + i);
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += one()) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      float* const d = sums[i % Chains];
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, "
          "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(in[0]), "r"(in[1]), "r"(in[2]), "r"(in[3]), "r"(in[4]), "r"(in[5]));
    }
  }
  float sum = 0;
  for (int i = 0; i < Chains; ++i) sum += sums[i][0];
  use(sum);
}

#define SUMS_8(i)                                                                             \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])

// Every operand is 128 rows of 128 bytes, under the 128-byte swizzle.
template <int Products>
__global__ __launch_bounds__(256) void multiply_by_group(int turns, unsigned data_mask) {
  constexpr unsigned tile_bytes = 16 * kib;
  for (unsigned at = threadIdx.x * 4; at < 2 * tile_bytes; at += blockDim.x * 4) {
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(dynamic_shared() + at),
                 "r"(noise(at) & data_mask));
  }
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const std::uint64_t a = dynamic_shared() / 16 | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
  float d[64] = {};
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += one()) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < Products; ++i) {
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 "
          "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
          "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
          "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
          "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;"
          : SUMS_8(0), SUMS_8(8), SUMS_8(16), SUMS_8(24), SUMS_8(32), SUMS_8(40), SUMS_8(48),
            SUMS_8(56)
          : "l"(a + i % 4 * 2), "l"(a + tile_bytes / 16 + i % 4 * 2));
    }
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  use(d[0]);
}

inline void probe_tensor_cores(const Areas& areas) {
  multiply_by_warp<1><<<1, 32>>>(200);
  label("sm.tensor_cycles", "mma in a chain");
  for (const unsigned blocks : {1U, areas.sms}) {
    multiply_by_warp<8><<<blocks, 256>>>(600);
    label(blocks == 1 ? "sm.tensor_rate" : "sm.tensor_slowdown", "mma, blocks", blocks);
    multiply_by_group<8><<<blocks, 256, 32 * kib>>>(48, ~0U);
    label(blocks == 1 ? "sm.matrix_rate" : "sm.tensor_slowdown", "wgmma, blocks", blocks);
  }
  multiply_by_group<8><<<areas.sms, 256, 32 * kib>>>(48, 0);
  label("", "wgmma of zeros");
  multiply_by_group<1><<<1, 128, 32 * kib>>>(200, ~0U);
  label("sm.matrix_cycles", "wgmma in a chain");
}

// One thread keeps `stages` copies in flight. The blocks go round `mask + 1` bytes.
__global__ void copy_in_bulk(const char* data, unsigned mask, unsigned bytes, unsigned stages,
                             unsigned turns) {
  const unsigned barriers = dynamic_shared() + stages * bytes;
  for (unsigned stage = 0; stage < stages; ++stage) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barriers + 8 * stage) : "memory");
  }
  asm volatile("fence.proxy.async;" ::: "memory");
  const unsigned stage_shift = __ffs(stages) - 1;
#pragma unroll 1
  for (unsigned turn = 0; turn < turns + stages; turn += one()) {
    const unsigned stage = turn & (stages - 1);
    if (turn >= stages) {
      asm volatile(
          "{ .reg .pred done;\n"
          "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
          "@!done bra again; }" ::"r"(barriers + 8 * stage),
          "r"(((turn >> stage_shift) - 1) % 2)
          : "memory");
    }
    if (turn >= turns) continue;
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(dynamic_shared() + stage * bytes),
        "l"(data + ((blockIdx.x * turns + turn) * bytes & mask)), "r"(bytes),
        "r"(barriers + 8 * stage)
        : "memory");
  }
}

__global__ void copy_by_thread(const float4* data, unsigned mask, unsigned turns) {
#pragma unroll 1
  for (unsigned turn = 0; turn < turns; turn += one()) {
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;\ncp.async.commit_group;\ncp.async.wait_group "
        "3;" ::"r"(dynamic_shared() + (turn % 4 * blockDim.x + threadIdx.x) * 16),
        "l"(data + (((blockIdx.x * turns + turn) * blockDim.x + threadIdx.x) & mask))
        : "memory");
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
}

inline void probe_copies(const Areas& areas) {
  const auto* const bytes = areas.first<char>();
  constexpr unsigned shared_bytes = 40 * kib;
  copy_in_bulk<<<1, 1, shared_bytes>>>(bytes, 16 * kib - 1, 256, 1, 200);
  label("memory.bulk_cycles", "bulk copies in a chain");
  copy_in_bulk<<<1, 1, shared_bytes>>>(bytes, 128 * kib - 1, 8 * kib, 4, 256);
  label("", "bulk copies from L2 to one SM");
  copy_in_bulk<<<areas.sms, 1, shared_bytes>>>(bytes, 4 * mib - 1, 8 * kib, 4, 100);
  label("memory.slice_rate", "bulk copies from L2");
  copy_in_bulk<<<areas.sms, 1, shared_bytes>>>(bytes, ~0U, 8 * kib, 4, 64);
  label("", "bulk copies from DRAM");
  for (const unsigned blocks : {1U, areas.sms}) {
    copy_by_thread<<<blocks, 512, shared_bytes>>>(areas.first<float4>(), ~0U, 64);
    label("", "cp.async from DRAM, blocks", blocks);
  }
}
