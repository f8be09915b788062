// Races between the blocks of a grid.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == stencil_in_place: race
// A block reads an element that its neighbour overwrites.
__global__ void shift_left(const int* in, int* out, int size) {
  const int i = global_thread();
  const int next = i + 1 < size ? in[i + 1] : size;  // <-
  __syncthreads();
  out[i] = next;  // <-
}
PAIR(stencil_in_place) {
  const Array<int> data(256, own_index), spare(256);
  const Array<int>& out = Mended ? spare : data;
  shift_left<<<4, 64>>>(data, out, 256);
  return out.holds([](int i) { return i + 1; });
}

// == overlapping_tiles: race
// Blocks step by less than their width, so two of them store different values to one element.
template <bool Mended>
__global__ void label_tiles(int* out, int tile_width) {
  if (Mended && threadIdx.x >= tile_width) return;
  out[blockIdx.x * tile_width + threadIdx.x] = blockIdx.x;  // <-
}
PAIR(overlapping_tiles) {
  const Array<int> out(256, all(0));
  label_tiles<Mended><<<4, 64>>>(out, 48);
  return out.holds([](int i) { return i / 48; }, 192);
}

// == counter_zeroed_in_the_kernel: race
// Block 0 clears a counter that the other blocks are already adding to.
template <bool Mended>
__global__ void count_blocks(int* counter) {
  if (!Mended && blockIdx.x == 0) *counter = 0;  // <-
  atomicAdd(counter, 1);                         // <-
}
PAIR(counter_zeroed_in_the_kernel) {
  const Array<int> counter(1, all(Mended ? 0 : 7));
  count_blocks<Mended><<<4, 1>>>(counter);
  return counter.holds(all(4));
}

// == flag_without_a_fence: race
// A volatile flag announces data, with no fence between the two stores.
template <bool Mended>
__global__ void publish(int* data, int* ready, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // <-
    if (Mended) __threadfence();
    store_volatile(ready, 1);
  } else {
    while (load_volatile(ready) == 0) continue;
    __threadfence();
    *out = *data;  // <-
  }
}
PAIR(flag_without_a_fence) {
  const Array<int> data(1, all(0)), ready(1, all(0)), out(1);
  publish<Mended><<<2, 1>>>(data, ready, out);
  return out.holds(all(42));
}

// == release_without_acquire: race
// The writer releases, but the reader polls with a plain volatile load.
template <bool Mended>
__global__ void subscribe(int* data, int* ready, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // <-
    store_release(ready, 1);
  } else {
    while ((Mended ? load_acquire(ready) : load_volatile(ready)) == 0) continue;
    *out = *data;  // <-
  }
}
PAIR(release_without_acquire) {
  const Array<int> data(1, all(0)), ready(1, all(0)), out(1);
  subscribe<Mended><<<2, 1>>>(data, ready, out);
  return out.holds(all(42));
}

// == fences_without_a_flag: race
// Both sides fence and the reader sleeps, but nothing tells it that the writer is done.
template <bool Mended>
__global__ void wait_a_while(int* data, int* ready, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // <-
    __threadfence();
    if (Mended) store_volatile(ready, 1);
  } else {
    __nanosleep(100'000);
    while (Mended && load_volatile(ready) == 0) continue;
    __threadfence();
    *out = *data;  // <-
  }
}
PAIR(fences_without_a_flag) {
  const Array<int> data(1, all(0)), ready(1, all(0)), out(1);
  wait_a_while<Mended><<<2, 1>>>(data, ready, out);
  return out.holds(all(42));
}

// == fence_too_narrow: race
// The last block to finish adds up the partial sums, which were fenced for their own block only.
template <bool Mended>
__global__ void last_block_sums(int* partial, int* finished, int* out) {
  partial[blockIdx.x] = blockIdx.x;  // <-
  Mended ? __threadfence() : __threadfence_block();
  if (atomicAdd(finished, 1) != gridDim.x - 1) return;
  __threadfence();
  int sum = 0;
  for (int block = 0; block < gridDim.x; ++block) sum += partial[block];  // <-
  *out = sum;
}
PAIR(fence_too_narrow) {
  const Array<int> partial(8, all(0)), finished(1, all(0)), out(1);
  last_block_sums<Mended><<<8, 1>>>(partial, finished, out);
  return out.holds(all(28));
}

// == atomic_scope_too_narrow: race
// Several blocks add to one counter with `atomicAdd_block`.
template <bool Mended>
__global__ void count_threads(int* counter) {
  Mended ? atomicAdd(counter, 1) : atomicAdd_block(counter, 1);  // <-
}
PAIR(atomic_scope_too_narrow) {
  const Array<int> counter(1, all(0));
  count_threads<Mended><<<4, 32>>>(counter);
  return counter.holds(all(128));
}

// == atomics_of_two_sizes: race
// One block adds to a packed pair of counters, and another to half of it.
template <bool Mended>
__global__ void count_packed(unsigned long long* pair) {
  if (Mended || blockIdx.x == 0) {
    atomicAdd(pair, 1);  // <-
  } else {
    atomicAdd(reinterpret_cast<unsigned*>(pair), 1);  // <-
  }
}
PAIR(atomics_of_two_sizes) {
  const Array<unsigned long long> pair(1, all(0));
  count_packed<Mended><<<2, 1>>>(pair);
  return pair.holds(all(2));
}

// == red_does_not_acquire: race
// The reader counts on a `red` on the flag to order its load. Only `atom` can acquire.
template <bool Mended>
__global__ void consume(int* data, int* ready, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // <-
    store_release(ready, 1);
  } else {
    while (load_volatile(ready) == 0) continue;
    if (Mended) {
      asm volatile("{ .reg .b32 old; atom.acq_rel.gpu.add.s32 old, [%0], 1; }" ::"l"(ready)
                   : "memory");
    } else {
      asm volatile("red.release.gpu.add.s32 [%0], 1;" ::"l"(ready) : "memory");
    }
    *out = *data;  // <-
  }
}
PAIR(red_does_not_acquire) {
  const Array<int> data(1, all(0)), ready(1, all(0)), out(1);
  consume<Mended><<<2, 1>>>(data, ready, out);
  return out.holds(all(42));
}

// == release_chain_broken: race
// A release passes along a chain of atomics, but not through a store by a third block.
template <bool Mended>
__global__ void relay(int* data, int* stage, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // <-
    store_release(stage, 1);
  } else if (blockIdx.x == 1) {
    while (load_volatile(stage) != 1) continue;
    if (Mended) atomicAdd(stage, 1);
    if (!Mended) store_volatile(stage, 2);
  } else {
    while (load_volatile(stage) != 2) continue;
    if (load_acquire(stage) == 2) *out = *data;  // <-
  }
}
PAIR(release_chain_broken) {
  const Array<int> data(1, all(0)), stage(1, all(0)), out(1);
  relay<Mended><<<3, 1>>>(data, stage, out);
  return out.holds(all(42));
}

// == lock_without_fences: race
// A lock made of `atomicCAS` and `atomicExch` excludes, but does not order what it guards.
template <bool Mended>
__global__ void add_under_lock(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  if (Mended) __threadfence();
  *total += 1;  // <-
  if (Mended) __threadfence();
  atomicExch(lock, 0);
}
PAIR(lock_without_fences) {
  const Array<int> lock(1, all(0)), total(1, all(0));
  add_under_lock<Mended><<<8, 1>>>(lock, total);
  return total.holds(all(8));
}

// == split_k_with_float_atomics: order-dependent
// Blocks add their partial sums with floating-point atomics, so the rounding differs between runs.
template <bool Mended>
__global__ void add_partial_sums(const float* partial, float* out, int splits) {
  if (Mended) {
    for (int k = 0; k < splits; ++k) out[threadIdx.x] += partial[k * 32 + threadIdx.x];
  } else {
    atomicAdd(&out[threadIdx.x], partial[global_thread()]);  // <-
  }
}
PAIR(split_k_with_float_atomics) {
  const auto term = [](int i) { return 1.0F / static_cast<float>(i + 3); };
  const Array<float> partial(16 * 32, term), out(32, all(0));
  add_partial_sums<Mended><<<Mended ? 1 : 16, 32>>>(partial, out, 16);
  return out.holds([&](int i) {
    float sum = 0;
    for (int k = 0; k < 16; ++k) sum += term(k * 32 + i);
    return sum;
  });
}

}  // namespace tilecheck::gallery
