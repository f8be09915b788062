// Time, and the queue that every limited resource is.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace tilecheck::timing {

// Thousandths of a cycle of the SMs' clock. SystemC's unit of time is one of them.
using Ticks = std::int64_t;
inline constexpr Ticks ticks_per_cycle = 1000;
inline constexpr Ticks never = std::numeric_limits<Ticks>::max();

inline Ticks ticks_of(double cycles) { return std::llround(cycles * ticks_per_cycle); }

// Serves one request at a time, in the order of the calls.
struct Server {
  // Returns when the request is done.
  Ticks serve(Ticks arrival, Ticks cost) {
    busy += cost;
    return free_at = std::max(free_at, arrival) + cost;
  }

  Ticks free_at = 0;
  Ticks busy = 0;
};

// A limit on the requests in flight, which give up their places in order. It is the back-pressure
// from every queue further on.
class Window {
 public:
  void reset(std::size_t size) {
    ends_.assign(size, 0);
    next_ = 0;
  }
  [[nodiscard]] Ticks opens_at() const { return ends_[next_]; }
  void occupy_until(Ticks end) {
    ends_[next_] = end;
    if (++next_ == ends_.size()) next_ = 0;
  }

 private:
  std::vector<Ticks> ends_;
  std::size_t next_ = 0;
};

// When the lines that are on their way into a cache arrive: a hit on one must wait for it.
class Fills {
 public:
  explicit Fills(unsigned index_bits) : shift_(32 - index_bits), entries_(1U << index_bits) {}

  void note(std::uint32_t line, Ticks arrival) { entries_[index_of(line)] = {line, arrival}; }
  [[nodiscard]] Ticks arrival_of(std::uint32_t line) const {
    const Entry& entry = entries_[index_of(line)];
    return entry.line == line ? entry.arrival : 0;
  }

 private:
  struct Entry {
    std::uint32_t line = 0;
    Ticks arrival = 0;
  };

  // Neighbours stay together, for the host's cache.
  [[nodiscard]] std::uint32_t index_of(std::uint32_t line) const {
    return (line / 8 * 0x9E3779B1U >> shift_) ^ line % 8;
  }

  unsigned shift_;
  std::vector<Entry> entries_;
};

}  // namespace tilecheck::timing
