// Who goes next: warps by the time at which they can go on, to the nearest tick.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/memory/outcome.h"

namespace tilecheck::memory {

class Calendar {
 public:
  static constexpr Cycles tick_cycles = 16;

  [[nodiscard]] bool is_empty() const { return entries_ == 0; }
  [[nodiscard]] Cycles now() const { return static_cast<Cycles>(tick_) * tick_cycles; }
  void restart() { tick_ = 0; }

  // An entry that lies too far ahead comes up early, and must be added again.
  void add(std::uint32_t entry, Cycles time) {
    const auto tick = static_cast<std::int64_t>(time / tick_cycles);
    wheel_[std::clamp(tick, tick_, tick_ + ticks - 1) % ticks].push_back(entry);
    ++entries_;
  }

  // Calls `visit(entry)` for those of this tick, which it may add to, and goes to the next.
  // `prepare(entry, distance)` hears of each a little earlier, for the host to fetch its data.
  template <typename Visit, typename Prepare>
  void advance(Visit visit, Prepare prepare) {
    std::vector<std::uint32_t>& due = wheel_[tick_ % ticks];
    const std::vector<std::uint32_t>& later = wheel_[(tick_ + 1) % ticks];
    for (std::size_t i = 0; i < due.size(); ++i) {
      for (const std::size_t distance : {2, 4}) {
        const std::size_t ahead = i + distance;
        if (ahead < due.size()) {
          prepare(due[ahead], distance);
        } else if (ahead - due.size() < later.size()) {
          prepare(later[ahead - due.size()], distance);
        }
      }
      visit(due[i]);
    }
    entries_ -= due.size();
    due.clear();
    ++tick_;
  }

 private:
  static constexpr std::int64_t ticks = 1024;

  std::vector<std::vector<std::uint32_t>> wheel_{ticks};
  std::int64_t tick_ = 0;
  std::size_t entries_ = 0;
};

}  // namespace tilecheck::memory
