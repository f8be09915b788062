// The 64-bit operand of .L2::cache_hint, in the H100's encoding, which kernels pass as constants.
#pragma once

#include <cstdint>

#include "sim/events/access.h"
#include "sim/exec/ops/step.h"
#include "sim/exec/spaces/access.h"

namespace tilecheck::exec {

// The primary priority goes to a fraction of all lines, or to a range of them, and the secondary
// one to the rest. That is `first` or `unchanged`.
struct Priorities {
  events::Eviction primary = events::Eviction::unchanged;
  events::Eviction secondary = events::Eviction::unchanged;
};

std::uint64_t fractional_policy(Priorities priorities, float fraction);
std::uint64_t range_policy(Priorities priorities, std::uint64_t address,
                           std::uint32_t primary_bytes, std::uint32_t total_bytes);

// The priority of the line that holds `address`: first, last or normal.
events::Eviction eviction_of_policy(std::uint64_t policy, std::uint64_t address);

// The request, with the priority that its policy operand gives to the first lane's address.
inline AccessRequest with_policy(AccessRequest request, const Step& step, std::uint64_t address) {
  if (request.policy_operand != 0 && step.warp.observer != nullptr) {
    request.mode.l2_eviction =
        eviction_of_policy(step.uniform<std::uint64_t>(request.policy_operand), address);
  }
  return request;
}

}  // namespace tilecheck::exec
