// The SystemC simulation: SMs, crossbar, L2 slices and DRAM channels, joined by TLM-2.0 sockets.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/timing/block.h"

namespace tilecheck::timing {

// Each has a SystemC context of its own, but only one may be in a call at a time.
class Chip {
 public:
  explicit Chip(std::uint32_t sms);
  ~Chip();

  [[nodiscard]] Ticks now() const;
  Sm& sm(std::uint32_t index);

  void begin_launch(Launch& launch, const devices::Profile& device);
  // Runs until clusters have finished, and returns them: none if every warp that is left waits.
  std::vector<Cluster*> run();
  // Fills in the launch's bytes and SMs, and its utilisation as ticks.
  void count_work(Result& result) const;

 private:
  struct Modules;
  std::unique_ptr<Modules> modules_;
};

}  // namespace tilecheck::timing
