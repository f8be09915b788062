#include "sim/check/races/global_shadow.h"

#include <algorithm>
#include <thread>

namespace tilecheck::check::races {

void GlobalPage::wait_until_unlocked() const {
  constexpr unsigned spins_before_yielding = 1000;
  for (unsigned spins = 0; locked_.load(std::memory_order_relaxed); ++spins) {
    if (spins > spins_before_yielding) std::this_thread::yield();
  }
}

GlobalShadow::Chunk& GlobalShadow::find_or_add(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = chunks_.try_emplace(number);
  if (is_new) entry->second.number = number;
  recent_[slot_of(number)].store(&entry->second, std::memory_order_release);
  return entry->second;
}

void GlobalShadow::for_each_touched(std::uint64_t address, std::uint64_t bytes,
                                    const Visitor& visit) {
  const std::uint64_t end = address + bytes;
  for (auto entry = chunks_.lower_bound(address >> chunk_bits);
       entry != chunks_.end() && entry->first << chunk_bits < end; ++entry) {
    const std::uint64_t from = std::max(address, entry->first << chunk_bits);
    const std::uint64_t to = std::min(end, (entry->first + 1) << chunk_bits);
    auto& pages = entry->second.pages;
    for_each_page(from, to - from, [&](std::uint64_t at, std::uint32_t part) {
      GlobalPage& page = pages[(at >> ShadowPage::bits) % pages.size()];
      if (!page.planes().empty()) visit(page, at, part);
    });
  }
}

void GlobalShadow::forget(std::uint64_t address, std::uint64_t bytes) {
  for_each_touched(address, bytes, [](GlobalPage& page, std::uint64_t at, std::uint32_t part) {
    if (part == ShadowPage::size) return page.forget_all();
    page.forget(page.granules(at, part));
  });
  const auto is_empty = [](GlobalPage& page) {
    return std::ranges::all_of(page.planes(), [&](const Plane& plane) {
      return std::all_of(&plane.cells[0], &plane.cells[page.granule_count()],
                         [](Cell cell) { return cell == 0; });
    });
  };
  auto entry = chunks_.lower_bound(address >> chunk_bits);
  while (entry != chunks_.end() && entry->first << chunk_bits < address + bytes) {
    if (std::ranges::all_of(entry->second.pages, is_empty)) {
      recent_[slot_of(entry->first)] = nullptr;
      entry = chunks_.erase(entry);
    } else {
      ++entry;
    }
  }
}

}  // namespace tilecheck::check::races
