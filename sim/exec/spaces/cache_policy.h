// The 64-bit operand of .L2::cache_hint.
#pragma once

#include <cstdint>

#include "sim/events/access.h"

namespace tilecheck::exec {

// In the H100's encoding, which CUTLASS and others pass as constants: the primary priority is in
// bits 57 and 58. A policy's fraction or range is ignored.
constexpr events::Eviction eviction_of_policy(std::uint64_t policy) {
  switch (policy >> 57 & 3) {
    case 1:
      return events::Eviction::first;
    case 2:
      return events::Eviction::last;
    default:
      return events::Eviction::normal;
  }
}

}  // namespace tilecheck::exec
