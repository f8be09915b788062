// One kernel that makes any tensor copy, and the host code that runs it and reports the memory.
#pragma once

#include "tests/conformance/async/device.cuh"
#include "tests/conformance/async/map_spec.h"

namespace tilecheck::testing {

enum class Copy : std::uint8_t { load, multicast, store, add, min, max, inc, dec, and_, or_, xor_ };

struct Request {
  Copy copy = Copy::load;
  bool im2col = false;
  unsigned rank = 2;
  int at[5] = {};
  std::uint16_t offsets[3] = {};
  unsigned shared_offset = 0;
  std::uint16_t blocks = 1;  // the mask of a multicast
};

inline constexpr unsigned tile_bytes = 16384;
inline constexpr unsigned arena_bytes = 65536;
inline constexpr unsigned tensor_offset = 1024;  // so that a write before the tensor shows

// Modifiers and the number of coordinates are part of an instruction's text, hence the macros.
#define TENSOR_ASM(text)                                                                       \
  asm volatile(text ";" ::"r"(tile), "l"(map), "r"(barrier), "r"(r.at[0]), "r"(r.at[1]),       \
               "r"(r.at[2]), "r"(r.at[3]), "r"(r.at[4]), "h"(r.offsets[0]), "h"(r.offsets[1]), \
               "h"(r.offsets[2]), "h"(r.blocks), "l"(evict_first)                              \
               : "memory")
#define LOAD(rank, mode) \
  "cp.async.bulk.tensor." rank ".shared::cluster.global" mode ".mbarrier::complete_tx::bytes"
#define REDUCE(op, rank, mode, box) \
  "cp.reduce.async.bulk.tensor." rank ".global.shared::cta." op mode ".bulk_group " box ", [%0]"
#define ANY_COPY(rank, load_mode, store_mode, box, offsets)                                     \
  switch (r.copy) {                                                                             \
    case Copy::load:                                                                            \
      TENSOR_ASM("cp.async.bulk.prefetch.tensor." rank ".L2.global" load_mode " " box offsets); \
      TENSOR_ASM(LOAD(rank, load_mode) " [%0], " box ", [%2]" offsets);                         \
      break;                                                                                    \
    case Copy::multicast:                                                                       \
      TENSOR_ASM(LOAD(rank, load_mode) ".multicast::cluster.L2::cache_hint [%0], " box          \
                                       ", [%2]" offsets ", %11, %12");                          \
      break;                                                                                    \
    case Copy::store:                                                                           \
      TENSOR_ASM("cp.async.bulk.tensor." rank ".global.shared::cta" store_mode                  \
                 ".bulk_group.L2::cache_hint " box ", [%0], %12");                              \
      break;                                                                                    \
    case Copy::add:                                                                             \
      TENSOR_ASM(REDUCE("add", rank, store_mode, box));                                         \
      break;                                                                                    \
    case Copy::min:                                                                             \
      TENSOR_ASM(REDUCE("min", rank, store_mode, box));                                         \
      break;                                                                                    \
    case Copy::max:                                                                             \
      TENSOR_ASM(REDUCE("max", rank, store_mode, box));                                         \
      break;                                                                                    \
    case Copy::inc:                                                                             \
      TENSOR_ASM(REDUCE("inc", rank, store_mode, box));                                         \
      break;                                                                                    \
    case Copy::dec:                                                                             \
      TENSOR_ASM(REDUCE("dec", rank, store_mode, box));                                         \
      break;                                                                                    \
    case Copy::and_:                                                                            \
      TENSOR_ASM(REDUCE("and", rank, store_mode, box));                                         \
      break;                                                                                    \
    case Copy::or_:                                                                             \
      TENSOR_ASM(REDUCE("or", rank, store_mode, box));                                          \
      break;                                                                                    \
    case Copy::xor_:                                                                            \
      TENSOR_ASM(REDUCE("xor", rank, store_mode, box));                                         \
      break;                                                                                    \
  }

__device__ inline void issue(const Request& r, const CUtensorMap* map, std::uint32_t tile,
                             std::uint32_t barrier) {
  if (r.im2col && r.rank == 3) {
    ANY_COPY("3d", ".im2col", ".im2col_no_offs", "[%1, {%3, %4, %5}]", ", {%8}")
  } else if (r.im2col && r.rank == 4) {
    ANY_COPY("4d", ".im2col", ".im2col_no_offs", "[%1, {%3, %4, %5, %6}]", ", {%8, %9}")
  } else if (r.im2col) {
    ANY_COPY("5d", ".im2col", ".im2col_no_offs", "[%1, {%3, %4, %5, %6, %7}]", ", {%8, %9, %10}")
  } else if (r.rank == 1) {
    ANY_COPY("1d", "", "", "[%1, {%3}]", "")
  } else if (r.rank == 2) {
    ANY_COPY("2d", ".tile", ".tile", "[%1, {%3, %4}]", "")
  } else if (r.rank == 3) {
    ANY_COPY("3d", "", "", "[%1, {%3, %4, %5}]", "")
  } else if (r.rank == 4) {
    ANY_COPY("4d", "", "", "[%1, {%3, %4, %5, %6}]", "")
  } else {
    ANY_COPY("5d", "", "", "[%1, {%3, %4, %5, %6, %7}]", "")
  }
}

// A block's shared memory comes from its image and goes back there, followed by its mbarrier,
// which shows any bytes still expected.
inline constexpr unsigned image_bytes = tile_bytes + 16;

static __global__ void copy_tensor(const __grid_constant__ CUtensorMap parameter,
                                   const CUtensorMap* edited, Request request, unsigned bytes,
                                   std::uint8_t* images) {
  __shared__ alignas(1024) std::uint8_t shared[image_bytes];
  std::uint8_t* image = images + blockIdx.x * image_bytes;
  const std::uint32_t barrier = shared_address(shared + tile_bytes);
  const CUtensorMap* map = edited != nullptr ? edited : &parameter;
  block_copy(shared, image, image_bytes);
  __syncthreads();
  if (threadIdx.x == 0) init_barrier(barrier, 1);
  fence_async_proxy();
  sync_cluster();
  if (threadIdx.x == 0) {
    const bool receives = request.copy <= Copy::multicast && (request.blocks >> blockIdx.x & 1);
    arrive_expecting(barrier, receives ? bytes : 0);
    if (edited != nullptr) {
      asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
    }
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
    if (blockIdx.x == 0)
      issue(request, map, shared_address(shared) + request.shared_offset, barrier);
    await_bulk_stores();
    await_phase(barrier, 0);
    asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(barrier) : "memory");
  }
  sync_cluster();
  block_copy(image, shared, image_bytes);
}

// What an mbarrier is told to expect.
inline unsigned box_bytes(const MapSpec& spec) {
  const bool interleaved = spec.interleave != 0;
  unsigned bytes = interleaved ? 16 * spec.interleave : spec.box[0] * spec.element_bytes();
  if (spec.im2col) return bytes * spec.box[1];
  for (unsigned i = interleaved ? 0 : 1; i < spec.rank; ++i) {
    if (interleaved && i + 2 == spec.rank) continue;
    bytes *= (spec.box[i] + spec.steps[i] - 1) / spec.steps[i];
  }
  return bytes;
}

// `edit` may make a map in global memory to use in place of the driver's.
template <class Edit>
void run_copy(const MapSpec& spec, const Request& request, Edit edit) {
  constexpr std::array names{"load", "multicast", "store", "add", "min", "max",
                             "inc",  "dec",       "and",   "or",  "xor"};
  const bool loads = request.copy <= Copy::multicast;
  const unsigned blocks = request.copy == Copy::multicast ? 4 : 1;
  const auto values = [&](std::size_t size, std::uint64_t seed) {
    const bool computes = request.copy > Copy::store || spec.type >= 10;
    return computes ? edge_values(size, spec.element_bytes(), seed) : random_bytes(size, seed);
  };
  const DeviceBytes arena(request.copy == Copy::store ? background(arena_bytes)
                                                      : values(arena_bytes, 1));
  const DeviceBytes images(loads ? background(blocks * image_bytes) : values(image_bytes, 2));

  std::string name = names[static_cast<unsigned>(request.copy)] + (" " + spec.text()) +
                     " at=" + join(std::to_array(request.at), request.rank) +
                     " shared=" + std::to_string(request.shared_offset);
  if (request.im2col) name += " offsets=" + join(std::to_array(request.offsets), request.rank - 2);
  CUtensorMap map;
  if (spec.encode(&map, arena.data() + tensor_offset) != CUDA_SUCCESS) {
    std::printf("%s refused\n", name.c_str());
    return;
  }
  const CUtensorMap* edited = edit(arena.data() + tensor_offset);
  launch_cluster(copy_tensor, blocks, 128, map, edited, request, box_bytes(spec), images.data());
  if (const cudaError_t error = cudaDeviceSynchronize(); error != cudaSuccess) {
    std::printf("%s ", name.c_str());
    check(error);
  }
  report(name, loads ? images.read() : arena.read());
}

inline void run_copy(const MapSpec& spec, const Request& request) {
  run_copy(spec, request, [](void* /*tensor*/) { return nullptr; });
}

}  // namespace tilecheck::testing
