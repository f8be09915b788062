// Usage: misuse [CASE]
// Runs one kernel that breaks a rule, and prints CUDA's error; or lists the cases. The comment
// above each faulty line gives the finding that check_misuse.py expects there.
#include <map>

#include "tests/conformance/async/device.cuh"
#include "tests/conformance/async/map_spec.h"

namespace tilecheck::testing {
namespace {

// Indices of maps of f16, each with a box of 16 by 4.
enum Map : std::uint8_t { tiled, too_long, columns, padded_columns, zeroed, map_count };

struct Scene {
  const CUtensorMap* maps;
  std::uint8_t* global;   // 4096 bytes
  unsigned zero;          // unknown to the compiler
  std::uint32_t barrier;  // expects one arrival; the next 8 bytes are zero
  std::uint32_t tile;     // 1024 bytes, the last in shared memory
};

// The first thread of a cluster of two runs the case, or else its whole warp.
template <void (*Body)(const Scene&)>
__global__ void play(Scene scene, unsigned lanes) {
  __shared__ alignas(128) std::uint64_t shared[16 + 128];
  scene.barrier = shared_address(shared);
  scene.tile = shared_address(shared + 16);
  if (threadIdx.x == 0) {
    shared[1] = 0;
    init_barrier(scene.barrier, 1);
  }
  sync_cluster();
  if (blockIdx.x == 0 && threadIdx.x < lanes) Body(scene);
  __nanosleep(100000);  // for a copy that nothing waits for
  sync_cluster();
}

struct Case {
  void (*kernel)(Scene, unsigned);
  unsigned lanes;
};

std::map<std::string, Case>& cases() {
  static std::map<std::string, Case> all;
  return all;
}

#define CASE(name, lanes)                                                            \
  __device__ void name(const Scene& s);                                              \
  const bool name##_listed = cases().emplace(#name, Case{play<name>, lanes}).second; \
  __device__ void name(const Scene& s)

// %0 is the barrier, %1 the tile, %2 global memory, %3 the value and %4 the map.
#define PTX(text, value, map)                                                                \
  asm volatile(text ";" ::"r"(s.barrier), "r"(s.tile), "l"(s.global), "r"(s.zero + (value)), \
               "l"(s.maps + (map))                                                           \
               : "memory")
#define PLAIN(text, value) PTX(text, value, tiled)
#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD(form) \
  "cp.async.bulk.tensor." form ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define STORE(form) "cp.async.bulk.tensor." form ".global.shared::cta.bulk_group"

CASE(barrier_never_initialized, 1) {
  // finds invalid-instruction: is used before mbarrier.init
  PLAIN("mbarrier.arrive.shared.b64 _, [%0 + 8]", 0);
}

CASE(barrier_invalidated, 1) {
  PLAIN("mbarrier.inval.shared.b64 [%0]", 0);
  // finds invalid-instruction: is used after mbarrier.inval
  PLAIN("mbarrier.arrive.shared.b64 _, [%0]", 0);
}

CASE(barrier_count_zero, 1) {
  // finds invalid-instruction: a count of 0, not 1 to 1048575
  PLAIN("mbarrier.init.shared.b64 [%0 + 8], %3", 0);
}

CASE(barrier_count_too_high, 1) {
  // finds invalid-instruction: a count of 1048576, not 1 to 1048575
  PLAIN("mbarrier.init.shared.b64 [%0 + 8], %3", 1 << 20);
}

CASE(barrier_misaligned, 1) {
  // finds misaligned: 8
  PLAIN("mbarrier.init.shared.b64 [%3], 1", s.barrier + 12);
}

CASE(whole_warp_arrives, 32) {
  // finds invalid-instruction: 32 arrivals at once, but its phase has only 1 of 1 left
  PLAIN("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16", 0);
}

CASE(arrival_while_bytes_are_due, 1) {
  PLAIN("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16", 0);
  // finds invalid-instruction: only 0 of 1 left
  PLAIN("mbarrier.arrive.shared.b64 _, [%0]", 0);
}

CASE(too_many_bytes_expected, 1) {
  PLAIN("mbarrier.expect_tx.relaxed.cta.shared.b64 [%0], %3", 1000000);
  // finds invalid-instruction: a tx-count of 2000000
  PLAIN("mbarrier.expect_tx.relaxed.cta.shared.b64 [%0], %3", 1000000);
}

CASE(no_complete_completes, 1) {
  // finds invalid-instruction: completed by a .noComplete arrival
  PLAIN("mbarrier.arrive.noComplete.shared.b64 _, [%0], %3", 1);
}

CASE(thread_copy_misaligned, 1) {
  // finds misaligned: 16
  PLAIN("cp.async.cg.shared.global [%1], [%2 + 8], 16; cp.async.wait_all", 0);
}

CASE(thread_copy_past_the_end, 1) {
  // finds out-of-bounds: 4096
  PLAIN("cp.async.cg.shared.global [%1], [%2 + 4096], 16, %3; cp.async.wait_all", 4);
}

CASE(thread_copy_source_too_big, 1) {
  // finds invalid-instruction: the source size is 32 bytes, more than the copy's 16
  PLAIN("cp.async.cg.shared.global [%1], [%2], 16, %3; cp.async.wait_all", 32);
}

CASE(bulk_source_misaligned, 1) {
  // finds misaligned: must be a multiple of 16
  PLAIN(BULK_LOAD " [%1], [%2 + 8], 32, [%0]", 0);
}

CASE(bulk_target_misaligned, 1) {
  // finds misaligned: must be a multiple of 16
  PLAIN(BULK_LOAD " [%1 + 8], [%2], 32, [%0]", 0);
}

CASE(bulk_size_odd, 1) {
  // finds misaligned: a multiple of 16 bytes, not 24
  PLAIN(BULK_LOAD " [%1], [%2], %3, [%0]", 24);
}

CASE(bulk_source_past_the_end, 1) {
  // finds out-of-bounds: 4096
  PLAIN(BULK_LOAD " [%1], [%2 + 4000], 128, [%0]", 0);
}

CASE(bulk_store_past_the_end, 1) {
  // finds out-of-bounds: 4096
  PLAIN("cp.async.bulk.global.shared::cta.bulk_group [%2 + 4000], [%1], 128", 0);
}

CASE(bulk_target_past_shared_memory, 1) {
  // finds out-of-bounds: shared
  PLAIN(BULK_LOAD " [%1], [%2], 4096, [%0]", 0);
}

CASE(barrier_in_another_block, 1) {
  // finds invalid-instruction: they must be in one block
  PLAIN(BULK_LOAD " [%3], [%2], 128, [%0]", in_block(s.tile, 1));
}

CASE(multicast_beyond_the_cluster, 1) {
  // finds invalid-instruction: mask 0x5 names a block beyond the cluster's 2
  PLAIN(BULK_LOAD ".multicast::cluster [%1], [%2], 128, [%0], 5", 0);
}

CASE(tile_misaligned, 1) {
  // finds misaligned: must be a multiple of 128
  PTX(LOAD("2d") " [%1 + 64], [%4, {0, 0}], [%0]", 0, tiled);
}

CASE(box_misaligned, 1) {
  // finds misaligned: 2 bytes into a row and not a multiple of 16
  PTX(LOAD("2d") " [%1], [%4, {%3, 0}], [%0]", 1, tiled);
}

CASE(store_before_the_tensor, 1) {
  // finds invalid-instruction: coordinate 1 is -1
  PTX(STORE("2d") " [%4, {0, %3}], [%1]", ~0U, tiled);
}

CASE(wrong_rank, 1) {
  // finds invalid-instruction: 3 coordinates, but its tensor map has rank 2
  PTX(LOAD("3d") " [%1], [%4, {0, 0, 0}], [%0]", 0, tiled);
}

CASE(wrong_mode, 1) {
  // finds invalid-instruction: its tensor map is for im2col
  PTX(LOAD("3d") " [%1], [%4, {0, 0, 0}], [%0]", 0, columns);
}

CASE(pixel_outside_the_bounding_box, 1) {
  // finds invalid-instruction: coordinate 1 is 8, outside the bounding box of 0 to 7
  PTX(LOAD("3d.im2col") " [%1], [%4, {0, %3, 0}], [%0], {0}", 8, columns);
}

CASE(im2col_store_into_padding, 1) {
  // finds invalid-instruction: the bounding box of a store leaves the tensor
  PTX(STORE("3d.im2col_no_offs") " [%4, {0, 0, 0}], [%1]", 0, padded_columns);
}

CASE(reduction_of_the_wrong_type, 1) {
  // finds invalid-instruction: does not exist for the element type
  PTX("cp.reduce.async.bulk.tensor.2d.global.shared::cta.xor.bulk_group [%4, {0, 0}], [%1]", 0,
      tiled);
}

CASE(map_longer_than_its_allocation, 1) {
  // finds out-of-bounds: 4096
  PTX(LOAD("2d") " [%1], [%4, {0, %3}], [%0]", 6, too_long);
}

CASE(map_never_filled_in, 1) {
  // finds invalid-launch: a row of its box has 1 bytes, not a multiple of 16
  PTX(LOAD("1d") " [%1], [%4, {0}], [%0]", 0, zeroed);
}

CASE(map_edited_beyond_its_swizzle, 1) {
  PTX("tensormap.replace.tile.swizzle_mode.global.b1024.b32 [%4], 1", 0, tiled);
  PTX("tensormap.replace.tile.box_dim.global.b1024.b32 [%4], 0, 32", 0, tiled);
  PTX("fence.proxy.tensormap::generic.release.gpu", 0, tiled);
  PTX("fence.proxy.tensormap::generic.acquire.gpu [%4], 128", 0, tiled);
  // finds invalid-launch: 64 bytes, more than the swizzle's span of 32
  PTX(LOAD("2d") " [%1], [%4, {0, 0}], [%0]", 0, tiled);
}

CASE(map_in_local_memory, 1) {
  const CUtensorMap copy = s.maps[tiled];
  const Scene outer = s;
  {
    const Scene s{&copy, outer.global, outer.zero, outer.barrier, outer.tile};
    // finds invalid-launch: __grid_constant__
    PTX(LOAD("2d") " [%1], [%4, {0, 0}], [%0]", 0, tiled);
  }
}

void run(const std::string& name) {
  const DeviceBytes global(background(4096));
  std::array<CUtensorMap, map_count> maps{};
  MapSpec{}.encode(&maps[tiled], global.data());
  MapSpec{.sizes = {64, 100}}.encode(&maps[too_long], global.data());
  MapSpec{.im2col = true, .rank = 3, .sizes = {64, 8, 1}}.encode(&maps[columns], global.data());
  MapSpec{.im2col = true, .rank = 3, .sizes = {64, 8, 1}, .lower = {-1}}.encode(
      &maps[padded_columns], global.data());
  const DeviceBytes on_device(Bytes(sizeof maps));
  check(cudaMemcpy(on_device.data(), maps.data(), sizeof maps, cudaMemcpyHostToDevice));

  const Case& chosen = cases().at(name);
  launch_cluster(chosen.kernel, 2, 32, Scene{on_device.data<CUtensorMap>(), global.data(), 0, 0, 0},
                 chosen.lanes);
  std::printf("%s %s\n", name.c_str(), cudaGetErrorName(cudaDeviceSynchronize()));
}

}  // namespace
}  // namespace tilecheck::testing

int main(int count, char** arguments) {
  if (count > 1) {
    tilecheck::testing::run(arguments[1]);
    return 0;
  }
  for (const auto& [name, unused] : tilecheck::testing::cases()) std::puts(name.c_str());
}
