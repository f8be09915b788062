// The simulated global address space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/events/fault.h"

namespace tilecheck::events {
struct Allocation;
struct Tensor;
class TensorTable;
}  // namespace tilecheck::events

namespace tilecheck::exec {

namespace undefined {
class Journal;
class ShadowBytes;
}  // namespace undefined

enum class RegionKind : std::uint8_t { device, constant, managed, pinned };

struct Region {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;    // kept after release, for messages
  std::byte* host = nullptr;  // null once released
  RegionKind kind = RegionKind::device;
  bool owns_storage = true;
  std::string name;          // empty for a plain allocation
  std::uint64_t number = 0;  // of a plain allocation, from 1
  // Null unless it has a bounded tensor, and then what says which bytes kernels may reach.
  const events::Allocation* bounds = nullptr;
  std::shared_ptr<undefined::ShadowBytes> shadow{};  // null once released, or if none are kept

  // 0 for an address inside.
  [[nodiscard]] std::uint64_t distance_to(std::uint64_t address) const;
  // Null unless all of [address, address + size) is live and inside.
  [[nodiscard]] std::byte* at(std::uint64_t address, std::uint64_t size) const {
    const std::uint64_t offset = address - base;
    return host != nullptr && offset <= bytes && size <= bytes - offset ? host + offset : nullptr;
  }
};

// Device and constant regions lie 2^40 bytes apart and their addresses are never reused, so a stray
// index cannot land in a neighbour. Managed and pinned regions keep their host address; those
// that are allocated here lie 4 MiB apart, and are not reused either.
// Nothing here may change during a launch. A Region pointer lasts until the next change.
class DeviceMemory {
 public:
  DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  // Regions that are added from now on know which of their bytes are defined: at first, all.
  void keep_shadows();
  // Null unless it keeps shadows.
  [[nodiscard]] undefined::Journal* shadow_journal() const { return journal_.get(); }

  // Zeroed pages, committed on first touch. Throws std::bad_alloc.
  std::uint64_t allocate(std::uint64_t bytes, RegionKind kind, std::string name = {});
  // Makes memory that the caller owns visible to kernels, and returns its device address.
  std::uint64_t adopt(void* host, std::uint64_t bytes, RegionKind kind, std::string name = {});
  // False if no live region starts there.
  bool release(std::uint64_t base);

  // The region that an address is in, or has strayed from; it may be released. Null if none.
  [[nodiscard]] const Region* nearest(std::uint64_t address) const {
    const std::uint64_t index = ((address + region_spacing / 2) / region_spacing) - first_index;
    return index < device_regions_.size() ? &device_regions_[index] : nearest_host_region(address);
  }
  // Managed and pinned ones, by their bases. They may be released.
  [[nodiscard]] const std::map<std::uint64_t, Region>& host_regions() const {
    return host_regions_;
  }
  // Host storage for [address, address + bytes), or null unless one live region holds it all.
  [[nodiscard]] std::byte* translate(std::uint64_t address, std::uint64_t bytes) const {
    const Region* region = nearest(address);
    return region != nullptr ? region->at(address, bytes) : nullptr;
  }
  // Whether named tensors let a kernel reach these bytes of a live region.
  [[nodiscard]] bool is_in_bounds(std::uint64_t address, std::uint64_t bytes, bool writes) const;

  // Says where an address lies, for a message: "at offset -4 of allocation 2 (256 bytes)".
  [[nodiscard]] std::string describe(std::uint64_t address) const;
  // The same, and what the index looks like, for an access that is out of bounds.
  [[nodiscard]] std::string describe_miss(std::uint64_t address, std::uint64_t bytes) const;
  [[nodiscard]] std::optional<events::Place> place_of(std::uint64_t address) const;

  [[nodiscard]] const events::TensorTable& tensors() const { return *tensors_; }
  events::TensorTable& tensors() { return *tensors_; }
  // These change the table, and keep the regions in step with it.
  void add_tensor(const events::Tensor& tensor);
  bool remove_tensor(std::uint64_t base);

  static constexpr std::uint64_t region_spacing = std::uint64_t{1} << 40;

 private:
  // Device addresses start above the host's 2^47 bytes and the generic windows.
  static constexpr std::uint64_t first_index = 256;

  [[nodiscard]] const Region* nearest_host_region(std::uint64_t address) const;
  std::uint64_t add(Region region);
  void update_bounds(std::uint64_t address);
  [[nodiscard]] events::Allocation allocation_of(const Region& region) const;

  std::vector<Region> device_regions_;
  std::map<std::uint64_t, Region> host_regions_;
  std::unique_ptr<undefined::Journal> journal_;
  std::unique_ptr<events::TensorTable> tensors_;
};

}  // namespace tilecheck::exec
