#include "sim/instrument/probes.h"

#include "sim/instrument/editing.h"
#include "sim/ptx/probe.h"

namespace tilecheck::instrument {
namespace {

bool may_leave(const ptx::Instruction& instruction) {
  return is_among(instruction.opcode, {"bra", "brx", "call", "exit", "ret", "trap"});
}

// A straight run of code shares the counter at its start.
struct Counters {
  std::optional<std::size_t> run;
  std::optional<std::size_t> guard;
};

// Numbers the function's counters from `next` on.
std::vector<Counters> place_counters(const ptx::Function& function, std::size_t& next) {
  std::vector<bool> starts_run(function.body.size() + 1);
  starts_run[0] = true;
  for (const std::uint32_t label : function.labels) starts_run[label] = true;
  std::vector<Counters> counters(function.body.size());
  for (std::size_t index = 0; index < counters.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    if (starts_run[index]) counters[index].run = next++;
    if (instruction.guard && (may_leave(instruction) || accesses_memory(instruction))) {
      counters[index].guard = next++;
    }
    if (may_leave(instruction)) starts_run[index + 1] = true;
  }
  return counters;
}

}  // namespace

std::size_t counters_needed(const ptx::Module& module) {
  std::size_t count = 0;
  for (const ptx::Function& function : module.functions) place_counters(function, count);
  return count;
}

void insert_probes(ptx::Module& module, std::span<std::uint64_t> counters) {
  std::size_t next = 0;
  for (ptx::Function& function : module.functions) {
    const std::vector<Counters> places = place_counters(function, next);
    rewrite(function, [&](std::uint32_t index, Instructions& body) {
      const ptx::Instruction& instruction = function.body[index];
      const auto add_probe = [&](std::size_t counter, std::optional<ptx::Guard> guard) {
        const auto address = reinterpret_cast<std::int64_t>(&counters[counter]);
        body.push_back(beside(instruction, ptx::probe_opcode, {}, {integer_operand(address)}));
        body.back().guard = guard;
      };
      if (const auto counter = places[index].run) add_probe(*counter, std::nullopt);
      if (const auto counter = places[index].guard) add_probe(*counter, instruction.guard);
      body.push_back(instruction);
    });
  }
}

std::vector<std::vector<Passes>> read_probes(const ptx::Module& module,
                                             std::span<const std::uint64_t> counters) {
  std::vector<std::vector<Passes>> functions;
  std::size_t next = 0;
  for (const ptx::Function& function : module.functions) {
    std::vector<Passes>& passes = functions.emplace_back();
    std::uint64_t reached = 0;
    for (const auto& [run, guard] : place_counters(function, next)) {
      if (run) reached = counters[*run];
      passes.push_back({reached});
      if (guard) passes.back().taken = counters[*guard];
    }
  }
  return functions;
}

}  // namespace tilecheck::instrument
