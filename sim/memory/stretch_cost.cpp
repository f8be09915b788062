#include "sim/memory/stretch_cost.h"

#include <algorithm>
#include <array>

namespace tilecheck::memory {
namespace {

// By events::Pipe.
constexpr std::array<Cycles, events::pipe_count> issue_cycles{1, 2, 2, 2, 8, 8, 1, 1, 1};
constexpr std::array<Cycles, events::pipe_count> latency_cycles{4, 5, 5, 8, 20, 25, 25, 30, 8};
constexpr Cycles quarters = 4;
// mma.sync reaches this share of wgmma's rate.
constexpr Cycles synchronous_share = 0.62;

}  // namespace

StretchCost cost_of(const events::Stretch& stretch, const devices::Pacing& pacing) {
  StretchCost cost{.slot_bit = 1U << stretch.slot % events::Stretch::slots,
                   .unrolled = stretch.unrolled};
  const Cycles products_per_cycle = pacing.tensor_products_per_cycle / quarters;
  std::array<Cycles, events::pipe_count> pipes{};
  Cycles instructions = 0;
  Cycles tensor = 0;
  for (std::size_t index = 0; index < stretch.stages.size(); ++index) {
    const events::Stage& stage = stretch.stages[index];
    for (std::size_t pipe = 0; pipe < events::pipe_count; ++pipe) {
      instructions += stage.instructions[pipe];
      pipes[pipe] += stage.instructions[pipe] * issue_cycles[pipe];
      cost.latency += stage.chain[pipe] * latency_cycles[pipe];
    }
    tensor += stage.tensor_work / (products_per_cycle * synchronous_share);
    cost.matrix += stage.matrix_work / products_per_cycle;
    cost.needed_slots |= stage.needed_slots;
    if (stage.needs_own_loads) cost.last_waiting_stage = static_cast<std::uint8_t>(index);
  }
  cost.busy = std::max({instructions, tensor, std::ranges::max(pipes)});
  return cost;
}

}  // namespace tilecheck::memory
