#include "sim/timing/code_costs.h"

#include <algorithm>
#include <numeric>

#include "sim/events/launch.h"

namespace tilecheck::timing {
namespace {

using events::Pipe;
using events::warp_size;

double count(const events::PipeCounts& counts, Pipe pipe) {
  return counts[static_cast<std::size_t>(pipe)];
}

double total(const events::PipeCounts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

double chain_cycles(const events::PipeCounts& chain, const devices::Timing& timing) {
  using enum Pipe;
  const auto& sm = timing.sm;
  return (count(chain, fp32) + count(chain, multiply) + count(chain, integer)) *
             sm.arithmetic_cycles +
         count(chain, fp64) * sm.fp64_cycles + count(chain, special) * sm.special_cycles +
         count(chain, shuffle) * sm.shuffle_cycles + count(chain, memory) * sm.shared_cycles +
         count(chain, tensor) * sm.tensor_cycles + count(chain, control) * sm.branch_cycles;
}

StageCost cost_of(const events::Stage& stage, const devices::Timing& timing) {
  const auto& sm = timing.sm;
  const events::PipeCounts& counts = stage.instructions;
  StageCost cost{.needs_own_loads = stage.needs_own_loads, .needed_slots = stage.needed_slots};
  const auto use = [&](Resource resource, double lanes, double rate) {
    cost.use[static_cast<std::size_t>(resource)] = ticks_of(lanes * quarters / rate);
  };
  const auto lanes_on = [&](Pipe pipe) { return count(counts, pipe) * warp_size; };
  use(Resource::issue, total(counts) * warp_size, sm.issue_rate);
  use(Resource::fp32,
      lanes_on(Pipe::fp32) + lanes_on(Pipe::multiply) * sm.fp32_rate / 2 / sm.multiply_rate,
      sm.fp32_rate);
  use(Resource::multiply, lanes_on(Pipe::multiply), sm.multiply_rate);
  use(Resource::integer, lanes_on(Pipe::integer), sm.integer_rate);
  use(Resource::fp64, lanes_on(Pipe::fp64), sm.fp64_rate);
  use(Resource::special, lanes_on(Pipe::special), sm.special_rate);
  use(Resource::tensor, stage.tensor_work, sm.tensor_rate);
  cost.shuffles = ticks_of(lanes_on(Pipe::shuffle) / sm.shuffle_rate);
  cost.busiest = std::max(std::ranges::max(cost.use), cost.shuffles);
  cost.alone = std::max(cost.busiest, ticks_of(chain_cycles(stage.chain, timing))) +
               ticks_of(count(counts, Pipe::control) * sm.jump_cycles);
  events::PipeCounts carried = stage.chain;  // the branch goes, and the first load moves ahead
  carried[static_cast<std::size_t>(Pipe::control)] = 0;
  if (std::uint32_t& loads = carried[static_cast<std::size_t>(Pipe::memory)]; loads != 0) --loads;
  cost.again = std::max(cost.busiest, ticks_of(chain_cycles(carried, timing)));
  cost.matrix = ticks_of(1.0 * stage.matrix_work * quarters / sm.matrix_rate);
  cost.matrix_shared = ticks_of(stage.matrix_shared_bytes / sm.shared_rate);
  return cost;
}

}  // namespace

std::vector<StretchCost> costs_of(const events::Code& code, const devices::Timing& timing) {
  std::vector<StretchCost> costs;
  for (const events::Stretch& stretch : code.stretches) {
    StretchCost& cost = costs.emplace_back();
    cost.slot = stretch.slot;
    cost.unrolled = stretch.unrolled;
    for (const events::Stage& stage : stretch.stages) {
      cost.alone += cost.stages.emplace_back(cost_of(stage, timing)).alone;
      cost.fetch += ticks_of(total(stage.instructions) * timing.launch.fetch_cycles);
    }
  }
  return costs;
}

void count_arithmetic(const events::Code& code, const std::vector<StretchCost>& costs,
                      const devices::Timing& timing, double sm_cycles_per_second, Result& result) {
  double tensor_work = 0;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    const events::Stretch& stretch = code.stretches[index];
    const auto runs = static_cast<double>(costs[index].runs);
    result.fp32.operations += runs * warp_size * stretch.operations.fp32;
    result.fp64.operations += runs * warp_size * stretch.operations.fp64;
    result.tensor.operations += runs * warp_size * stretch.operations.tensor;
    for (const events::Stage& stage : stretch.stages) {
      tensor_work += runs * stage.tensor_work + runs * stage.matrix_work;
    }
  }
  const auto& sm = timing.sm;
  result.fp32.seconds_at_peak = result.fp32.operations / 2 / sm.fp32_rate / sm_cycles_per_second;
  result.fp64.seconds_at_peak = result.fp64.operations / 2 / sm.fp64_rate / sm_cycles_per_second;
  result.tensor.seconds_at_peak =
      tensor_work / std::max(sm.matrix_rate, sm.tensor_rate) / sm_cycles_per_second;
}

}  // namespace tilecheck::timing
