// Predicts the memory traffic of the launches that it observes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "sim/devices/profile.h"
#include "sim/events/observer.h"

namespace tilecheck::memory {

// Nsight Compute's --cache-control: whether the caches are emptied before each launch.
enum class CacheControl : std::uint8_t { all, none };

// One for the life of a process, told of everything in the order in which it happens.
class Profiler final : public events::LaunchObserver {
 public:
  Profiler(const devices::Profile& device, CacheControl cache_control);
  ~Profiler() override;

  // Allocations are packed as a GPU packs them. Memory that was never announced, such as a module's
  // variables, gets its pages when it is first touched.
  void on_allocation(std::uint64_t address, std::uint64_t bytes);
  void on_release(std::uint64_t address);
  // A copy within the device is a read and a write, and a fill is a write.
  void on_copy_read(std::uint64_t address, std::uint64_t bytes);
  void on_copy_write(std::uint64_t address, std::uint64_t bytes);
  // A copy from the host leaves its data in DRAM only.
  void on_upload(std::uint64_t address, std::uint64_t bytes);

  // Call before each launch: L1 gets what shared memory leaves.
  void set_static_shared_bytes(std::uint32_t bytes);

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override;

  // Of the launch that ended last, by Nsight Compute's names.
  [[nodiscard]] std::map<std::string, double> metrics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::memory
