// What every block of a running launch shares. Nothing here changes while blocks run.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/exec/executor.h"
#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::exec {

class DeviceHeap;

struct Launch {
  const Program& program;
  const LaunchConfig& config;
  const DeviceMemory& memory;
  // It changes between rounds, and is null unless the kernel calls malloc or free.
  DeviceHeap* heap = nullptr;
  std::uint64_t parameter_address = 0;
  std::uint64_t grid_workspace = 0;      // for a cooperative launch's grid-wide barrier
  std::uint64_t start_time = 0;          // on the device's clock
  std::uint32_t stack_bytes = 0;         // for each thread
  const std::byte* constants = nullptr;  // their end

  [[nodiscard]] const events::LaunchShape& shape() const { return config.shape; }
};

}  // namespace tilecheck::exec
