// How many blocks and clusters of a kernel fit, and which sizes fit best.
#include <algorithm>
#include <climits>

#include "sim/runtime/core/resources.h"
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;
using tilecheck::events::LaunchShape;
using tilecheck::events::warp_size;

namespace {

Resources resources_of(const Device& device, CUfunction function) {
  return {device.machine.profile, device.libraries[function]};
}

}  // namespace

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return in_context([&](Device& device) {
    require(threads > 0);
    checked(blocks) = resources_of(device, function).blocks_per_sm(threads, shared_bytes);
  });
}

// The flags concern global caching, which never limits occupancy on these devices.
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t shared_bytes,
                                                              unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
  return in_context([&](Device& device) {
    require(limit >= 0);
    const Resources resources = resources_of(device, function);
    const int most = std::min<int>(resources.max_threads(), limit != 0 ? limit : INT_MAX);
    int best_threads = 0;
    checked(grid) = checked(block) = 0;
    for (int aligned = round_up(most, warp_size); aligned > 0; aligned -= warp_size) {
      const int threads = std::min(aligned, most);
      const int blocks = resources.blocks_per_sm(
          threads, shared_bytes_for != nullptr ? shared_bytes_for(threads) : shared_bytes);
      if (blocks * threads <= best_threads) continue;
      best_threads = blocks * threads;
      *grid = blocks * device.machine.profile.sm_count();
      *block = threads;
    }
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_for,
                                                   size_t shared_bytes, int limit,
                                                   unsigned /*flags*/) {
  return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_bytes_for, shared_bytes,
                                          limit);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, CUfunction function,
                                                 int blocks, int threads) {
  return in_context([&](Device& device) {
    const Resources resources = resources_of(device, function);
    require(blocks > 0 && threads > 0);
    require(resources.blocks_per_sm(threads, 0) >= static_cast<unsigned>(blocks));
    // Like the real driver's, this answer leaves out what the device reserves for each block.
    const tilecheck::devices::SharedMemory& shared = device.machine.profile.shared;
    const std::uint32_t share =
        shared.bytes_per_sm / blocks / shared.allocation_unit * shared.allocation_unit;
    checked(shared_bytes) =
        std::min(share - device.libraries[function].kernel().static_shared_bytes(),
                 resources.max_dynamic_shared_bytes());
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                      const CUlaunchConfig* config) {
  return in_context([&](Device& device) {
    const Resources resources = resources_of(device, function);
    const LaunchShape shape = read_launch_config(device.machine, checked(config)).shape;
    const std::uint64_t size = resources.required_cluster().value_or(shape.cluster).count();
    require(size != 0 && size <= resources.max_cluster_blocks(), CUDA_ERROR_INVALID_CLUSTER_SIZE);
    require(shape.block.count() != 0);
    checked(clusters) =
        resources.resident_clusters(shape.block.count(), shape.dynamic_shared_bytes, size);
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                            const CUlaunchConfig* config) {
  return in_context([&](Device& device) {
    const Resources resources = resources_of(device, function);
    const LaunchShape shape = read_launch_config(device.machine, checked(config)).shape;
    require(shape.block.count() != 0);
    const auto required = resources.required_cluster();
    std::uint32_t size = required ? required->count() : resources.max_cluster_blocks();
    while (size > 0 && resources.resident_clusters(shape.block.count(), shape.dynamic_shared_bytes,
                                                   size) == 0) {
      size = required ? 0 : size - 1;
    }
    checked(blocks) = size;
  });
}
