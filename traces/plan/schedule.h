// A plan's tiles as a trace, so that the cache model can check the formula.
#pragma once

#include "sim/stream/trace.h"
#include "traces/plan/plan.h"

namespace tilecheck::traces::plan {

// One launch, with a block for each piece of work that goes to one core. Throws
// std::invalid_argument, before it has emitted anything, if the trace could not hold the case.
void emit_schedule(const devices::Profile& device, const Plan& plan, stream::TraceSink& sink);

}  // namespace tilecheck::traces::plan
