// Runs a launch's clusters, in rounds.
#pragma once

#include "sim/events/observer.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/schedule/worker_pool.h"

namespace tilecheck::exec {

// In each round the resident clusters run in parallel. Then one thread, in the seed's order, lets
// them make their strong accesses to global memory, collects their output, and replaces those that
// have ended. So a race-free launch does not depend on the number of host threads.
LaunchResult run_grid(const Launch& launch, WorkerPool& workers, events::LaunchObserver* observer);

}  // namespace tilecheck::exec
