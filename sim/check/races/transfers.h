// Sets a host call's copy, fill or free against the work that it is not ordered after.
#pragma once

#include <vector>

#include "sim/check/finding.h"
#include "sim/check/races/history.h"
#include "sim/events/tensors.h"

namespace tilecheck::check::races {

struct TransferCheck {
  const History& history;
  GlobalShadow& shadow;
  const events::TensorTable& tensors;
  std::vector<Finding>& findings;

  void run(const TransferRecord& transfer, const events::TimelineClock& after, bool frees) const;
};

}  // namespace tilecheck::check::races
