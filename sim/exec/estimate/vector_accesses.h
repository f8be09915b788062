// ptxas reads and writes adjacent words of shared memory as one vector, if it can prove them
// aligned.
#pragma once

#include "sim/exec/estimate/listing.h"

namespace tilecheck::exec::estimate {

// Sets `merged`, and takes away the cost of the accesses that others stand for.
void merge_shared_accesses(const FlowGraph& graph, std::span<const Draft> prologue,
                           const ValueTable& values, std::span<const events::Site> sites,
                           Listing& listing);

}  // namespace tilecheck::exec::estimate
