// Finds registers that are used while a wgmma still has them.
//
// A wgmma borrows its accumulators, and A if that is in registers, until a wait that covers it.
// Compilers move such registers around freely and ptxas removes those moves, so a move is no use:
// it passes the loan on.
#pragma once

#include <cstdint>
#include <span>

#include "sim/events/launch.h"
#include "sim/exec/decode/value_table.h"
#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec {

// Adds ops with no operands that keep Warp::matrix_loans, if the warp is observed. Must come before
// any pass that merges or renames registers. `loan_count` is shared by a program's routines.
void track_matrix_loans(FlowGraph& graph, const ValueTable& values,
                        std::span<const events::Site> sites, std::uint32_t& loan_count);

}  // namespace tilecheck::exec
