// One SM's L1 and copy engine: they turn accesses into requests, as fast as the windows let them.
#pragma once

#include <cstdint>

#include "sim/timing/block.h"
#include "sim/timing/request.h"

namespace tilecheck::timing {

class MemoryPort {
 public:
  // `banks` is shared memory's, which are L1's too.
  MemoryPort(std::uint32_t sm, Surroundings& chip, Server& banks)
      : sm_(sm), chip_(chip), banks_(banks) {}

  void begin_launch(Launch& launch, const devices::Timing& timing);

  // When each can take more.
  [[nodiscard]] Ticks l1_free_at() const { return tags_.free_at; }
  [[nodiscard]] Ticks engine_free_at() const { return engine_free_at_; }
  [[nodiscard]] Ticks l1_busy() const { return tags_.busy; }

  // These return when the data is back, or written.
  Ticks access(const Warp& warp, const GatheredAccess& access, Ticks time);
  Ticks copy_line(memory::Route route, const memory::LineRequest& line, Ticks time);

 private:
  // Moves `time` on to when the request could leave.
  Ticks send(const memory::Outcome& outcome, events::AccessKind kind, const memory::Target& line,
             Ticks& time);

  std::uint32_t sm_;
  Surroundings& chip_;
  Server& banks_;
  Launch* launch_ = nullptr;
  Server tags_;
  Ticks engine_free_at_ = 0;
  Window reads_;
  Window writes_;
  Fills fills_{9};

  Ticks tag_cost_ = 0;
  Ticks request_cost_ = 0;
  Ticks hit_latency_ = 0;
  Ticks bulk_latency_ = 0;
};

}  // namespace tilecheck::timing
