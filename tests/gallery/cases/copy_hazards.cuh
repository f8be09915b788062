// Conflicts with cp.async and bulk copies.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == copy_never_awaited: async-hazard
// `__syncthreads` does not wait for `cp.async`.
template <bool Mended>
__global__ void stage_async(const int* in, int* out) {
  __shared__ int tile[64];
  copy_async<4>(&tile[threadIdx.x], &in[threadIdx.x]);  // <-
  commit_copies();
  if (Mended) wait_copies<0>();
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // <-
}
PAIR(copy_never_awaited) {
  const Array<int> in(64, own_index), out(64);
  stage_async<Mended><<<1, 64>>>(in, out);
  return out.holds([](int i) { return 63 - i; });
}

// == last_group_still_pending: async-hazard
// A pipeline always leaves one group in flight, also when that is the one it needs.
template <bool Mended>
__global__ void double_buffer(const int* in, int* out, int tiles) {
  __shared__ int stages[2][32];
  const int lane = threadIdx.x;
  int sum = 0;
  for (int k = 0; k <= tiles; ++k) {
    if (k < tiles) copy_async<4>(&stages[k % 2][lane], &in[k * 32 + lane]);  // <-
    if (Mended || k < tiles) commit_copies();
    wait_copies<1>();
    if (k > 0) sum += stages[(k - 1) % 2][lane];  // <-
  }
  out[lane] = sum;
}
PAIR(last_group_still_pending) {
  const Array<int> in(96, own_index), out(32);
  double_buffer<Mended><<<1, 32>>>(in, out, 3);
  return out.holds([](int i) { return 3 * i + 96; });
}

// == wait_after_the_barrier: async-hazard
// A thread waits for its own copies only, so the barrier must come after the wait.
template <bool Mended>
__global__ void share_copies(const int* in, int* out) {
  __shared__ int tile[64];
  copy_async<4>(&tile[threadIdx.x], &in[threadIdx.x]);  // <-
  commit_copies();
  if (!Mended) __syncthreads();
  wait_copies<0>();
  if (Mended) __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // <-
}
PAIR(wait_after_the_barrier) {
  const Array<int> in(64, own_index), out(64);
  share_copies<Mended><<<1, 64>>>(in, out);
  return out.holds([](int i) { return 63 - i; });
}

// == only_the_issuer_waits: async-hazard
// The thread that issues a bulk copy waits for it, and the others read at once.
template <bool Mended>
__global__ void load_tile(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) {
    full.arrive_expecting(sizeof tile);
    bulk_load(tile, in, sizeof tile, full);  // <-
  }
  if (Mended || threadIdx.x == 0) full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];  // <-
}
PAIR(only_the_issuer_waits) {
  const Array<int> in(64, own_index), out(64);
  load_tile<Mended><<<1, 64>>>(in, out);
  return out.holds(own_index);
}

// == wrong_phase: async-hazard
// A consumer starts with a producer's parity, so its first wait passes at once.
template <bool Mended>
__global__ void await_tile(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) bulk_load(tile, in, sizeof tile, full);  // <-
  if (!Mended) full.wait(1);
  __syncthreads();
  if (threadIdx.x == 0) full.arrive_expecting(sizeof tile);
  if (Mended) full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];  // <-
  full.wait(0);
}
PAIR(wrong_phase) {
  const Array<int> in(64, own_index), out(64);
  await_tile<Mended><<<1, 64>>>(in, out);
  return out.holds(own_index);
}

// == phase_never_flips: async-hazard
// A loop waits for parity 0 every time, which from the second tile on has already passed.
template <bool Mended>
__global__ void stream_tiles(const int* in, int* out, int tiles) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1);
  int sum = 0;
  for (int k = 0; k < tiles; ++k) {
    if (threadIdx.x == 0) bulk_load(tile, in + k * 64, sizeof tile, full);  // <-
    if (threadIdx.x == 0 && (Mended || k == 0)) full.arrive_expecting(sizeof tile);
    full.wait(Mended ? k % 2 : 0);
    sum += tile[threadIdx.x];  // <-
    __syncthreads();
  }
  out[threadIdx.x] = sum;
  if (!Mended && threadIdx.x == 0) {  // so that no copy outlives the block
    full.arrive_expecting(sizeof tile);
    full.wait(1);
  }
}
PAIR(phase_never_flips) {
  const Array<int> in(128, own_index), out(64);
  stream_tiles<Mended><<<1, 64>>>(in, out, 2);
  return out.holds([](int i) { return 2 * i + 64; });
}

// == stage_refilled_under_its_readers: async-hazard
// The producer starts the next bulk copy without waiting for the consumers to release the stage.
template <bool Mended>
__global__ void refill(const int* in, int* out) {
  __shared__ alignas(16) int stage[32];
  __shared__ Mbarrier full[2];
  __shared__ Mbarrier empty;
  full[0].initialize(1);
  full[1].initialize(1);
  empty.initialize(32);
  if (threadIdx.x == 32) {
    for (int k = 0; k < 2; ++k) {
      if (k > 0) Mended ? empty.wait(0) : full[0].wait(0);
      full[k].arrive_expecting(sizeof stage);
      bulk_load(stage, in + k * 32, sizeof stage, full[k]);  // <-
    }
  } else if (threadIdx.x < 32) {
    full[0].wait(0);
    const int first = stage[threadIdx.x];  // <-
    empty.arrive();
    full[1].wait(0);
    out[threadIdx.x] = first + stage[threadIdx.x];
  }
}
PAIR(stage_refilled_under_its_readers) {
  const Array<int> in(64, own_index), out(32);
  refill<Mended><<<1, 64>>>(in, out);
  return out.holds([](int i) { return 2 * i + 32; });
}

// == source_overwritten_under_a_store: async-hazard
// An epilogue reuses its buffer while a bulk store still reads it.
template <bool Mended>
__global__ void store_tiles(int* out, int tiles) {
  __shared__ alignas(16) int tile[64];
  for (int k = 0; k < tiles; ++k) {
    tile[threadIdx.x] = k * 64 + threadIdx.x;  // <-
    fence_async_proxy();
    __syncthreads();
    if (threadIdx.x == 0) bulk_store(out + k * 64, tile, sizeof tile);  // <-
    if (Mended) wait_bulk_store_reads();
    __syncthreads();
  }
  wait_bulk_stores();
}
PAIR(source_overwritten_under_a_store) {
  const Array<int> out(128);
  store_tiles<Mended><<<1, 64>>>(out, 2);
  return out.holds(own_index);
}

// == store_without_a_proxy_fence: async-hazard
// A barrier alone does not show ordinary stores to a bulk copy.
// Says: proxy
template <bool Mended>
__global__ void store_tile(int* out) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;  // <-
  if (Mended) fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(out, tile, sizeof tile);  // <-
  wait_bulk_stores();
}
PAIR(store_without_a_proxy_fence) {
  const Array<int> out(64);
  store_tile<Mended><<<1, 64>>>(out);
  return out.holds(own_index);
}

// == destination_read_after_a_read_wait: async-hazard
// A wait with `.read` frees a bulk store's source, and says nothing of its destination.
template <bool Mended>
__global__ void store_and_reload(int* scratch, int* out) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) bulk_store(scratch, tile, sizeof tile);  // <-
  Mended ? wait_bulk_stores() : wait_bulk_store_reads();
  __syncthreads();
  out[threadIdx.x] = scratch[threadIdx.x];  // <-
}
PAIR(destination_read_after_a_read_wait) {
  const Array<int> scratch(64, all(0)), out(64);
  store_and_reload<Mended><<<1, 64>>>(scratch, out);
  return out.holds(own_index);
}

}  // namespace tilecheck::gallery
