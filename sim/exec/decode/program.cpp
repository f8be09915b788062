#include "sim/exec/decode/program.h"

#include <algorithm>

#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/decode/special_registers.h"
#include "sim/exec/estimate/stretches.h"
#include "sim/exec/passes/allocate_registers.h"
#include "sim/exec/passes/deferred_writes.h"
#include "sim/exec/passes/first_guesses.h"
#include "sim/exec/passes/fuse_multiply_add.h"
#include "sim/exec/passes/matrix_loans.h"
#include "sim/exec/passes/simplify.h"
#include "sim/exec/passes/simplify_approximations.h"
#include "sim/exec/spaces/pages.h"
#include "sim/exec/undefined/instrument.h"
#include "sim/exec/undefined/skipped_products.h"

namespace tilecheck::exec {
namespace {

// The rewrites that ptxas makes and that change a result.
ptx::Function lowered_syntax(const ptx::Module& module, const ptx::Function& function) {
  return module.is_debug ? function : fuse_multiply_add(simplify_approximations(function));
}

// Decodes each routine, simplifies it, gives its values their slots, and lays out the ops.
class ProgramBuilder {
 public:
  ProgramBuilder(const Kernel& kernel, Tracking tracking, Program& program)
      : kernel_(kernel), tracking_(tracking), program_(program) {}

  void build() {
    const ptx::Module& module = kernel_.module().syntax();
    const std::vector<std::uint32_t> functions = reachable_functions(module, kernel_.function());
    program_.shared = lay_out_shared_memory(module, functions);
    program_.register_bytes = first_free_slot;
    if (tracking_ != Tracking::none)
      program_.undefined = undefined::start_plan(kernel_.syntax().name);
    program_.routine_index.resize(module.functions.size());
    for (const std::uint32_t function : functions) {
      program_.routine_index[function] = static_cast<std::uint32_t>(program_.routines.size());
      Routine& routine = program_.routines.emplace_back();
      routine.function = function;
      routine.frame = lay_out_frame(module, module.functions[function]);
    }

    std::vector<Draft> prologue;
    std::vector<FlowGraph> graphs;
    graphs.reserve(program_.routines.size());
    for (Routine& routine : program_.routines) graphs.push_back(compile(routine, prologue));
    for (const Draft& draft : prologue) program_.prologue.push_back(assemble(draft));

    // Ops point to each other, so the vector must not move.
    std::size_t op_count = 0;
    for (const FlowGraph& graph : graphs) {
      for (const BasicBlock& block : graph) op_count += block.drafts.size();
    }
    program_.ops.reserve(op_count);
    for (std::size_t i = 0; i < graphs.size(); ++i) program_.routines[i].entry = lay_out(graphs[i]);
  }

 private:
  FlowGraph compile(Routine& routine, std::vector<Draft>& prologue) {
    const ptx::Module& module = kernel_.module().syntax();
    const ptx::Function body =
        relax_first_guesses(lowered_syntax(module, module.functions[routine.function]));
    FlowGraph graph =
        build_flow_graph(RoutineBuilder(kernel_, program_, routine, body, values_).decode());
    track_matrix_loans(graph, values_, program_.sites, matrix_loans_);
    simplify(graph, values_, prologue);
    if (kernel_.announces_stretches()) {
      estimate::describe_stretches(graph, prologue, values_, program_.sites, program_.code);
    }
    if (tracking_ == Tracking::skipping_products) {
      undefined::skip_products(graph, values_, program_.sites, *program_.undefined);
    }
    settle_deferred_writes(graph, values_);
    slots_.resize(values_.size());
    allocate_registers(graph, values_, program_, routine, slots_);
    undefined::Plan* const plan = program_.undefined.get();
    if (plan != nullptr)
      undefined::add_to_plan(*plan, routine, graph, values_, slots_, program_.sites);
    for (BasicBlock& block : graph) {
      std::erase_if(block.drafts, [&](const Draft& draft) {
        return draft.kind == Draft::Kind::copy &&
               slot_of(draft.written()[0]) == slot_of(draft.read()[0]);
      });
    }
    if (plan != nullptr) undefined::add_watches(graph, *plan, values_, slots_, program_.sites);
    return graph;
  }

  const Op* lay_out(const FlowGraph& graph) {
    std::vector<const Op*> starts;
    const Op* next = program_.ops.data() + program_.ops.size();
    for (const BasicBlock& block : graph)
      starts.push_back(std::exchange(next, next + block.drafts.size()));
    for (const BasicBlock& block : graph) {
      for (const Draft& draft : block.drafts) program_.ops.push_back(assemble(draft));
      Op& last = program_.ops.back();
      last.cost = std::max(block.instructions, 1);
      std::vector<const Op*>& targets = program_.infos.back().targets;
      for (const std::uint32_t target : block.drafts.back().labels)
        targets.push_back(starts[target]);
      if (!targets.empty()) last.immediate = targets.front() - &last;
    }
    return starts.front();
  }

  Op assemble(const Draft& draft) {
    OpInfo& info = program_.infos.emplace_back();
    info.writes = draft.writes;
    info.details = draft.details;
    for (const Value value : draft.operands) {
      info.slots.push_back(slot_of(value));
      info.storage.push_back(values_[value].storage);
    }
    Op op{.run = draft.run, .immediate = draft.immediate, .info = &info, .site = draft.site};
    std::copy_n(info.slots.begin(), std::min(info.slots.size(), op.slots.size()), op.slots.begin());
    if (draft.guard) {
      op.guard = slot_of(*draft.guard);
      op.guard_flip = draft.guard_negated ? all_lanes : 0;
    }
    return op;
  }

  // Variables have theirs already. The others get one when an op first names them.
  Slot slot_of(Value value) {
    std::optional<Slot>& slot = slots_[value.id];
    if (!slot) slot = place(values_[value]);
    return *slot;
  }

  Slot place(const ValueInfo& value) {
    if (value.origin == ValueOrigin::frame) return frame_slot;
    const auto bytes = static_cast<std::uint32_t>(round_up(bytes_of(value.storage), 64));
    if (value.is_launch_constant()) {
      const Slot slot = -static_cast<Slot>(program_.constant_bytes += bytes);
      if (value.origin != ValueOrigin::hoisted) program_.launch_inputs.push_back({slot, value});
      return slot;
    }
    const auto slot =
        static_cast<Slot>(std::exchange(program_.register_bytes, program_.register_bytes + bytes));
    const bool by_block = special_registers()[value.bits].varies == Varies::by_block;
    (by_block ? program_.block_inputs : program_.thread_inputs).push_back({slot, value});
    return slot;
  }

  const Kernel& kernel_;
  Tracking tracking_;
  Program& program_;
  ValueTable values_;
  SlotMap slots_;
  std::uint32_t matrix_loans_ = 0;
};

}  // namespace

std::unique_ptr<Program> build_program(const Kernel& kernel, Tracking tracking) {
  auto program = std::make_unique<Program>();
  ProgramBuilder(kernel, tracking, *program).build();
  return program;
}

}  // namespace tilecheck::exec
