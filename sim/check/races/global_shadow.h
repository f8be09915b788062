// The shadow of global memory, which all host threads share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "sim/check/races/shadow_page.h"

namespace tilecheck::check::races {

struct GlobalPage : ShadowPage {
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) wait_until_unlocked();
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

  // These are of the launch that touched it last.
  bool was_written = false;
  bool forgot_accesses = false;
  Cell launch = 0;

 private:
  void wait_until_unlocked() const;

  std::atomic<bool> locked_ = false;
};

class GlobalShadow {
 public:
  // Any thread may call it, as long as none calls the others.
  GlobalPage& page_at(std::uint64_t address) {
    const std::uint64_t number = address >> chunk_bits;
    Chunk* chunk = recent_[slot_of(number)].load(std::memory_order_acquire);
    if (chunk == nullptr || chunk->number != number) [[unlikely]]
      chunk = &find_or_add(number);
    return chunk->pages[(address >> ShadowPage::bits) % chunk->pages.size()];
  }

  // Calls visit(page, address, bytes) for the parts of a range that any launch has touched.
  using Visitor = std::function<void(GlobalPage&, std::uint64_t, std::uint32_t)>;
  void for_each_touched(std::uint64_t address, std::uint64_t bytes, const Visitor& visit);
  void forget(std::uint64_t address, std::uint64_t bytes);

 private:
  static constexpr unsigned chunk_bits = 18;
  static constexpr unsigned recent_bits = 14;

  struct Chunk {
    std::uint64_t number = 0;
    std::array<GlobalPage, 1 << (chunk_bits - ShadowPage::bits)> pages;
  };

  // Allocations lie a large power of two apart, so high bits must count.
  static std::size_t slot_of(std::uint64_t number) {
    return (number + (number >> 22) * 2531) % (1 << recent_bits);
  }
  Chunk& find_or_add(std::uint64_t number);

  std::array<std::atomic<Chunk*>, 1 << recent_bits> recent_{};
  std::mutex mutex_;
  std::map<std::uint64_t, Chunk> chunks_;
};

}  // namespace tilecheck::check::races
