// Puts a conflict into words: what the two accesses were, and what would order them.
#pragma once

#include "sim/check/finding.h"
#include "sim/check/races/conflict.h"
#include "sim/check/races/running_launch.h"
#include "sim/events/tensors.h"

namespace tilecheck::check::races {

Finding explain(const Conflict& conflict, const RunningLaunch& running,
                const events::TensorTable& tensors);

// What a host call's copy, fill or free runs into: a kernel's access, or another transfer.
struct TransferConflict {
  const TransferRecord& transfer;
  bool frees = false;
  std::uint64_t address = 0;
  Cell earlier = 0;
  Role earlier_role = Role::write;
  const LaunchRecord* earlier_launch = nullptr;
  const TransferRecord* earlier_transfer = nullptr;
};

Finding explain(const TransferConflict& conflict, const events::TensorTable& tensors);

}  // namespace tilecheck::check::races
