// What every block of a running launch shares. Nothing here changes while blocks run.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/exec/executor.h"
#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::exec {

class DeviceHeap;

// x runs fastest.
events::Dim3 coordinates_of(std::uint64_t index, const events::Dim3& extent);

struct Launch {
  const Program& program;
  const LaunchConfig& config;
  const DeviceMemory& memory;
  DeviceHeap* heap =
      nullptr;  // changes between rounds; null unless the kernel calls malloc or free
  std::uint64_t parameter_address = 0;
  std::uint64_t grid_workspace = 0;      // for a cooperative launch's grid-wide barrier
  std::uint64_t start_time = 0;          // on the device's clock
  std::uint32_t stack_bytes = 0;         // for each thread
  const std::byte* constants = nullptr;  // their end

  [[nodiscard]] const events::LaunchShape& shape() const { return config.shape; }
  [[nodiscard]] events::Dim3 cluster_grid() const;
  [[nodiscard]] events::BlockId block_id(std::uint64_t cluster, std::uint32_t rank) const;
};

}  // namespace tilecheck::exec
