// Who goes next: warps by the time at which they can go on, to the nearest tick.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "sim/memory/outcome.h"

namespace tilecheck::memory {

class Calendar {
 public:
  static constexpr Cycles tick_cycles = 16;

  [[nodiscard]] bool is_empty() const { return entries_ == 0; }
  [[nodiscard]] Cycles now() const { return now_; }
  // For entries below that number. Each is in it once at most.
  void restart(std::uint32_t entries) {
    tick_ = 0;
    now_ = 0;
    links_.resize(ticks + entries);
    for (std::uint32_t tick = 0; tick < ticks; ++tick) lasts_[tick] = tick;
  }

  // An entry that lies too far ahead comes up early, and must be added again.
  void add(std::uint32_t entry, Cycles time) {
    const auto tick = static_cast<std::int64_t>(time / tick_cycles);
    std::uint32_t& last = lasts_[std::min(std::max(tick, tick_), tick_ + ticks - 1) & (ticks - 1)];
    last = links_[last] = ticks + entry;
    ++entries_;
  }

  // Takes out those of this tick, in the order in which they were added. More may then be added.
  void take(std::vector<std::uint32_t>& due) {
    due.clear();
    const auto head = static_cast<std::uint32_t>(tick_ & (ticks - 1));
    for (std::uint32_t link = head; link != lasts_[head];) {
      link = links_[link];
      due.push_back(link - ticks);
    }
    lasts_[head] = head;
    entries_ -= due.size();
  }
  void next_tick() { now_ = static_cast<Cycles>(++tick_) * tick_cycles; }

 private:
  static constexpr std::uint32_t ticks = 1024;

  // A list for each tick. The first links are their heads, and the rest belong to the entries.
  std::vector<std::uint32_t> links_;
  std::array<std::uint32_t, ticks> lasts_{};
  std::int64_t tick_ = 0;
  Cycles now_ = 0;
  std::size_t entries_ = 0;
};

}  // namespace tilecheck::memory
