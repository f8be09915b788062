// Accesses outside their allocation or tensor.
#pragma once

#include <type_traits>

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == tail_without_a_guard: out-of-bounds
// The grid is rounded up to whole blocks, and the last threads store past the end.
template <bool Mended>
__global__ void iota(int* out, int size) {
  const int i = global_thread();
  if (Mended && i >= size) return;
  out[i] = i;  // <-
}
PAIR(tail_without_a_guard) {
  const Array<int> out(100);
  iota<Mended><<<2, 64>>>(out, 100);
  return out.holds(own_index);
}

// == sentinel_as_an_index: out-of-bounds
// A dropped token has the expert -1, which is used as an index.
// Says: -1
template <bool Mended>
__global__ void look_up_scales(const int* expert_of, const int* scales, int* out) {
  const int expert = expert_of[threadIdx.x];
  const int scale = Mended && expert < 0 ? 0 : scales[expert];  // <-
  out[threadIdx.x] = scale * (expert + 1);
}
PAIR(sentinel_as_an_index) {
  const Array<int> expert_of(32, [](int i) { return i % 9 - 1; }), scales(8, all(1)), out(32);
  look_up_scales<Mended><<<1, 32>>>(expert_of, scales, out);
  return out.holds([](int i) { return i % 9; });
}

// == offset_wraps_at_32_bits: out-of-bounds
// A row times its stride no longer fits an `int`.
// Says: 32-bit
template <class Offset>
__global__ void mark_row(char* matrix, int row, int stride) {
  const auto offset = static_cast<Offset>(std::int64_t{row} * stride);
  matrix[offset] = 1;  // <-
}
PAIR(offset_wraps_at_32_bits) {
  constexpr int rows = 33'000;
  constexpr int stride = 1 << 16;
  const Array<char> matrix(std::size_t{rows} * stride);
  mark_row<std::conditional_t<Mended, std::int64_t, int>><<<1, 1>>>(matrix, rows - 1, stride);
  char mark = 0;
  cudaMemcpy(&mark, matrix + std::size_t{rows - 1} * stride, 1, cudaMemcpyDeviceToHost);
  return mark == 1;
}

// == stride_of_the_wrong_tensor: out-of-bounds
// A packed output is indexed with the stride of its padded input.
template <bool Mended>
__global__ void pack_rows(const int* in, int* out, int in_stride, int out_stride) {
  const int value = in[blockIdx.x * in_stride + threadIdx.x];
  out[blockIdx.x * (Mended ? out_stride : in_stride) + threadIdx.x] = value;  // <-
}
PAIR(stride_of_the_wrong_tensor) {
  const Array<int> in(4 * 40, all(3)), out(4 * 32, all(0));
  pack_rows<Mended><<<4, 32>>>(in, out, 40, 32);
  return out.holds(all(3));
}

// == shared_size_in_elements: out-of-bounds
// Dynamic shared memory is asked for in elements, not in bytes.
// Says: shared
__global__ void stage_row(const int* in, int* out) {
  extern __shared__ int staged_row[];
  staged_row[threadIdx.x] = in[threadIdx.x];  // <-
  __syncthreads();
  out[threadIdx.x] = staged_row[threadIdx.x ^ 1];  // <- perhaps
}
PAIR(shared_size_in_elements) {
  const Array<int> in(32, own_index), out(32);
  stage_row<<<1, 32, Mended ? 32 * sizeof(int) : 32>>>(in, out);
  return out.holds([](int i) { return i ^ 1; });
}

// == local_array_too_short: out-of-bounds
// A thread's array has room for a top-8, and is asked for a top-12.
// Says: local
template <int Capacity>
__global__ void pick(const int* in, int* out, int k) {
  int best[Capacity];
  for (int i = 0; i < k; ++i) best[i] = in[i];  // <-
  *out = best[in[1]];
}
PAIR(local_array_too_short) {
  const Array<int> in(12, own_index), out(1);
  pick<Mended ? 12 : 8><<<1, 1>>>(in, out, 12);
  return out.holds(all(1));
}

// == constant_table_overrun: out-of-bounds
// A 4-bit code is not masked before it indexes a table in constant memory.
static __constant__ int code_book[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
template <bool Mended>
__global__ void decode(const int* codes, int* out) {
  const int code = codes[threadIdx.x];
  out[threadIdx.x] = code_book[Mended ? code & 15 : code];  // <-
}
PAIR(constant_table_overrun) {
  const Array<int> codes(32, own_index), out(32);
  decode<Mended><<<1, 32>>>(codes, out);
  return out.holds(all(1));
}

// == tensor_map_too_long: out-of-bounds
// A tensor map describes more rows than were allocated, so its bounds protect nothing.
__global__ void load_last_box(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ alignas(128) int box[128];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) {
    full.arrive_expecting(sizeof box);
    box_load(box, map, 4, full);  // <-
  }
  full.wait(0);
  if (threadIdx.x < 64) out[threadIdx.x] = box[threadIdx.x];
}
PAIR(tensor_map_too_long) {
  const Array<int> matrix(6 * 32, all(1)), out(64);
  CUtensorMap map{};
  encode_map(map, matrix, Mended ? 6 : 8, 32, 32);
  load_last_box<<<1, 128>>>(map, out);
  return out.holds(all(1));
}

// == peer_has_exited: out-of-bounds
// Nothing keeps a block alive while its peer reads its shared memory.
// Says: exit
template <bool Mended>
__global__ __cluster_dims__(2) void read_peer(const int* in, int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = in[global_thread()];
  sync_cluster();
  out[global_thread()] = in_block(tile, blockIdx.x ^ 1)[threadIdx.x];  // <-
  if (Mended) sync_cluster();
}  // <- perhaps
PAIR(peer_has_exited) {
  const Array<int> in(64, own_index), out(64);
  read_peer<Mended><<<2, 32>>>(in, out);
  return out.holds([](int i) { return i ^ 32; });
}

}  // namespace tilecheck::gallery
