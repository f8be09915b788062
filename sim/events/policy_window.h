// A range of addresses that a launch's accesses keep in L2 for longer, or for less long.
#pragma once

#include <cstdint>

#include "sim/events/access.h"

namespace tilecheck::events {

// CUDA's access policy window. Persisting is Eviction::last, and streaming is Eviction::first.
struct PolicyWindow {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;
  float hit_ratio = 0;  // the share of its lines that get `hit`; the others get `miss`
  Eviction hit = Eviction::normal;
  Eviction miss = Eviction::normal;

  bool operator==(const PolicyWindow&) const = default;
};

}  // namespace tilecheck::events
