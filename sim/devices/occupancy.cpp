#include "sim/devices/occupancy.h"

#include <algorithm>

namespace tilecheck::devices {
namespace {

constexpr std::uint32_t warp_size = 32;

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::uint64_t blocks_by_registers(const Registers& registers, std::uint64_t warps,
                                  std::uint64_t per_thread) {
  const std::uint64_t per_warp = round_up(per_thread * warp_size, registers.allocation_unit);
  // The launch check assumes that the block takes as many warps in every partition.
  if (per_warp * round_up(warps, registers.partitions) > registers.per_block) return 0;
  const std::uint64_t warps_per_partition = registers.per_sm / registers.partitions / per_warp;
  return warps_per_partition * registers.partitions / warps;
}

}  // namespace

std::uint64_t shared_footprint(const Profile& device, std::uint64_t shared_bytes) {
  return round_up(shared_bytes + device.shared.reserved_bytes_per_block,
                  device.shared.allocation_unit);
}

std::uint32_t blocks_per_sm(const Profile& device, const BlockResources& block) {
  if (block.threads == 0 || block.threads > device.limits.threads_per_block ||
      block.registers_per_thread > device.registers.per_thread ||
      block.shared_bytes > device.shared.bytes_per_block_opt_in) {
    return 0;
  }
  const std::uint64_t warps = round_up(block.threads, warp_size) / warp_size;
  std::uint64_t blocks = std::min<std::uint64_t>(device.limits.blocks_per_sm,
                                                 device.limits.threads_per_sm / warp_size / warps);
  if (block.registers_per_thread != 0) {
    blocks =
        std::min(blocks, blocks_by_registers(device.registers, warps, block.registers_per_thread));
  }
  if (const std::uint64_t shared = shared_footprint(device, block.shared_bytes); shared != 0) {
    blocks = std::min(blocks, device.shared.bytes_per_sm / shared);
  }
  return static_cast<std::uint32_t>(blocks);
}

std::uint32_t resident_clusters(const Profile& device, const BlockResources& block,
                                std::uint32_t cluster_blocks) {
  if (cluster_blocks == 0 || cluster_blocks > device.limits.cluster_blocks) return 0;
  const std::uint32_t per_sm =
      std::min(blocks_per_sm(device, block), device.limits.clustered_blocks_per_sm);
  std::uint32_t clusters = 0;
  for (const std::uint32_t sms : device.gpc_sms) {
    // The blocks of a cluster are on different SMs.
    if (sms >= cluster_blocks) clusters += sms * per_sm / cluster_blocks;
  }
  return clusters;
}

}  // namespace tilecheck::devices
