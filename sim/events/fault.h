// Faults that the executor meets by itself, with no observer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/events/launch.h"

namespace tilecheck::events {

enum class FaultKind : std::uint8_t {
  out_of_bounds,
  misaligned,
  use_after_free,
  invalid_launch,       // such as a bad tensor map, or Hopper-only code on another target
  invalid_instruction,  // operands that break a rule of the instruction, such as a bad descriptor
  uninitialized,
  async_hazard,
  deadlock,
  divergence,
  assertion,  // a failed assert, or trap
  unsupported,
};

// Where in global memory a fault lies.
struct Place {
  std::string tensor;  // its name, or else TensorTable::label_of its allocation
  std::int64_t offset = 0;
};

// Faults of one kind at one site are merged; the details are those of the first block's first.
struct Fault {
  FaultKind kind = FaultKind::unsupported;
  std::string message;
  Site site;
  BlockId block;
  std::uint32_t warp = 0;
  LaneMask lanes = 0;
  std::uint64_t count = 1;           // how often it was met
  std::optional<Site> other_site{};  // such as where an undefined value came from
  std::optional<Place> place{};
  std::optional<std::string> other_kernel{};  // that other_site is in, if it need not be this one
};

}  // namespace tilecheck::events
