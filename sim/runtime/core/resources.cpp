#include "sim/runtime/core/resources.h"

#include <algorithm>

#include "sim/devices/occupancy.h"

namespace tilecheck::runtime {

Resources::Resources(const devices::Profile& device, const Function& function)
    : device_(device), function_(function), kernel_(function.kernel()) {}

std::uint32_t Resources::registers() const {
  return assumed_registers_ ? *assumed_registers_
                            : *function_.library->registers(function_.name, /*compile=*/true);
}

void Resources::assume_registers_if_harmless(const events::LaunchShape& shape) {
  if (function_.library->registers(function_.name, /*compile=*/false)) return;
  const std::uint32_t most = device_.registers.per_thread;
  assumed_registers_ = std::min(most, kernel_.syntax().max_registers.value_or(most));
  if (resident_blocks(shape) < shape.grid.count()) assumed_registers_.reset();
}

std::uint32_t Resources::max_threads() const {
  std::uint32_t threads = device_.limits.threads_per_block;
  const std::uint32_t per_thread = registers();
  while (threads > events::warp_size &&
         devices::blocks_per_sm(device_, {threads, per_thread}) == 0) {
    threads -= events::warp_size;
  }
  const ptx::Function& syntax = kernel_.syntax();
  for (const auto& bound : {syntax.max_threads, syntax.required_threads}) {
    if (bound) threads = std::min<std::uint64_t>(threads, dim3_of(*bound).count());
  }
  return threads;
}

std::uint32_t Resources::max_dynamic_shared_bytes() const {
  const std::uint32_t limit = device_.shared.bytes_per_block;
  return function_.max_dynamic_shared_bytes.value_or(
      limit - std::min(limit, kernel_.static_shared_bytes()));
}

std::uint32_t Resources::max_cluster_blocks() const {
  const devices::Limits& limits = device_.limits;
  const std::uint32_t most =
      function_.non_portable_clusters ? limits.cluster_blocks : limits.portable_cluster_blocks;
  return std::min(most, kernel_.syntax().max_cluster_rank.value_or(most));
}

std::optional<events::Dim3> Resources::required_cluster() const {
  const events::Dim3 size =
      dim3_of(kernel_.syntax().required_cluster.value_or(function_.required_cluster));
  return size.count() != 0 ? std::optional(size) : std::nullopt;
}

// The preferred carve-out is rounded up to one that the device has, and that holds a block.
devices::Profile Resources::carved(std::uint64_t shared_bytes) const {
  devices::Profile device = device_;
  if (function_.carve_out_percent == CU_SHAREDMEM_CARVEOUT_DEFAULT) return device;
  const std::uint64_t wanted =
      std::max(std::uint64_t{device.shared.bytes_per_sm} * function_.carve_out_percent / 100,
               devices::shared_footprint(device, shared_bytes));
  const auto chosen = std::ranges::lower_bound(device.shared.carve_outs, wanted);
  if (chosen != device.shared.carve_outs.end()) device.shared.bytes_per_sm = *chosen;
  return device;
}

std::uint32_t Resources::blocks_per_sm(std::uint32_t threads, std::uint64_t dynamic_bytes) const {
  const std::uint64_t shared = kernel_.static_shared_bytes() + dynamic_bytes;
  // As on a GPU, a limit set below the default stops launches, but does not count here.
  if (dynamic_bytes > max_dynamic_shared_bytes() && shared > device_.shared.bytes_per_block)
    return 0;
  return devices::blocks_per_sm(carved(shared), {threads, registers(), shared});
}

std::uint32_t Resources::resident_clusters(std::uint32_t threads, std::uint64_t dynamic_bytes,
                                           std::uint32_t cluster_blocks) const {
  if (dynamic_bytes > max_dynamic_shared_bytes()) return 0;
  const std::uint64_t shared = kernel_.static_shared_bytes() + dynamic_bytes;
  return devices::resident_clusters(carved(shared), {threads, registers(), shared}, cluster_blocks);
}

std::uint64_t Resources::resident_blocks(const events::LaunchShape& shape) const {
  const std::uint64_t threads = shape.block.count();
  const std::uint64_t cluster = shape.cluster.count();
  return cluster == 1 ? device_.sm_count() * blocks_per_sm(threads, shape.dynamic_shared_bytes)
                      : cluster * resident_clusters(threads, shape.dynamic_shared_bytes, cluster);
}

}  // namespace tilecheck::runtime
