// The pages that a launch has written, and their shadows, as they were before it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "sim/check/races/detector.h"
#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::runtime {

class UndoLog {
 public:
  explicit UndoLog(const exec::DeviceMemory& memory) : memory_(memory) {}

  // Before a launch that may be undone.
  void begin() const;
  // Saves the page around an address, as far as its allocation goes. Any thread may call it.
  void save(std::uint64_t address);
  void restore() const;
  void clear();

 private:
  struct Page {
    Page() {}  // NOLINT(modernize-use-equals-default): it must not be zeroed
    std::array<std::byte, check::RaceDetector::page_bytes> bytes;
  };
  struct Entry {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    const Page* contents = nullptr;  // null for zeros, which is what most outputs start as
  };

  const exec::DeviceMemory& memory_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::deque<Page> pages_;  // kept from launch to launch, since new memory is slow to touch
  std::size_t pages_in_use_ = 0;
};

}  // namespace tilecheck::runtime
