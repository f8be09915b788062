// What a kernel may ask of the device, and how many of its blocks the device holds.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/devices/profile.h"
#include "sim/events/launch.h"
#include "sim/runtime/core/libraries.h"

namespace tilecheck::runtime {

inline events::Dim3 dim3_of(const ptx::Extent& extent) { return {extent[0], extent[1], extent[2]}; }

class Resources {
 public:
  Resources(const devices::Profile& device, const Function& function);

  [[nodiscard]] std::uint32_t registers() const;
  // Under __launch_bounds__ and the size of the register file.
  [[nodiscard]] std::uint32_t max_threads() const;
  [[nodiscard]] std::uint32_t max_dynamic_shared_bytes() const;
  [[nodiscard]] std::uint32_t max_cluster_blocks() const;
  [[nodiscard]] std::optional<events::Dim3> required_cluster() const;

  // Both are 0 if such a block does not fit.
  [[nodiscard]] std::uint32_t blocks_per_sm(std::uint32_t threads,
                                            std::uint64_t dynamic_bytes) const;
  [[nodiscard]] std::uint32_t resident_clusters(std::uint32_t threads, std::uint64_t dynamic_bytes,
                                                std::uint32_t cluster_blocks) const;
  [[nodiscard]] std::uint64_t resident_blocks(const events::LaunchShape& shape) const;

  // Spares ptxas, by assuming the most registers where the whole grid is resident even so.
  void assume_registers_if_harmless(const events::LaunchShape& shape);

 private:
  [[nodiscard]] devices::Profile carved(std::uint64_t shared_bytes) const;

  const devices::Profile& device_;
  const Function& function_;
  exec::Kernel& kernel_;
  std::optional<std::uint32_t> assumed_registers_;
};

}  // namespace tilecheck::runtime
