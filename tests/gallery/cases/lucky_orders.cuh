// Accesses that come in the right order on most runs, with nothing to keep them so.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == shuffle_as_a_barrier: race
// A shuffle brings lanes together, but does not show one lane's store to another.
template <bool Mended>
__global__ void pass_through_memory(const int* in, int* out) {
  __shared__ int row[32];
  row[threadIdx.x] = in[threadIdx.x];  // <-
  const int source = __shfl_sync(~0U, threadIdx.x, 31);
  if (Mended) __syncwarp();
  out[threadIdx.x] = row[source];  // <-
}
PAIR(shuffle_as_a_barrier) {
  const Array<int> in(32, own_index), out(32);
  pass_through_memory<Mended><<<1, 32>>>(in, out);
  return out.holds(all(31));
}

// == highest_block_taken_for_the_last: race
// The block with the highest index reads a total, as if it always finished last.
template <bool Mended>
__global__ void read_total(int* total, int* out) {
  const int before = atomicAdd(total, 1);  // <-
  if (Mended && before == gridDim.x - 1) *out = before + 1;
  if (!Mended && blockIdx.x == gridDim.x - 1) *out = *total;  // <-
}
PAIR(highest_block_taken_for_the_last) {
  const Array<int> total(1, all(0)), out(1);
  read_total<Mended><<<4, 1>>>(total, out);
  return out.holds(all(4));
}

// == exit_under_a_store: async-hazard
// A block exits, and gives up its shared memory, while a bulk store may still read it.
// Says: outlast
// A warning.
template <bool Mended>
__global__ void store_and_leave(int* out) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // <-
  if (Mended) wait_bulk_store_reads();
}
PAIR(exit_under_a_store) {
  const Array<int> out(64);
  store_and_leave<Mended><<<1, 64>>>(out);
  return out.holds(own_index);
}

// == fewer_bytes_expected_than_sent: async-hazard
// An mbarrier expects one operand's bytes, and so completes before the other's have landed.
// Says: expect_tx
template <bool Mended>
__global__ void load_two_operands(const int* in, int* out) {
  __shared__ alignas(16) int tiles[2][32];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) {
    full.arrive_expecting(Mended ? sizeof tiles : sizeof tiles[0]);
    for (int k = 0; k < 2; ++k) bulk_load(tiles[k], in + 32 * k, sizeof tiles[k], full);  // <-
  }
  full.wait(0);
  out[threadIdx.x] = tiles[0][threadIdx.x] + tiles[1][threadIdx.x];  // <- perhaps
}
PAIR(fewer_bytes_expected_than_sent) {
  const Array<int> in(64, own_index), out(32);
  load_two_operands<Mended><<<1, 32>>>(in, out);
  return out.holds([](int i) { return 2 * i + 32; });
}

}  // namespace tilecheck::gallery
