// The pass that makes a program track undefined values. It runs once registers have their slots.
#pragma once

#include <memory>
#include <string>

#include "sim/exec/passes/allocate_registers.h"
#include "sim/exec/undefined/plan.h"

namespace tilecheck::exec::undefined {

std::shared_ptr<Plan> start_plan(std::string kernel);

// For each routine in turn, while its copies within one slot are still there.
void add_to_plan(Plan& plan, const Routine& routine, const FlowGraph& graph,
                 const ValueTable& values, const SlotMap& slots,
                 const std::vector<events::Site>& sites);

// Then puts a watch before that routine's ops.
void add_watches(FlowGraph& graph, const Plan& plan, const ValueTable& values, const SlotMap& slots,
                 const std::vector<events::Site>& sites);

}  // namespace tilecheck::exec::undefined
