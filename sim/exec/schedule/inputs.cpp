#include "sim/exec/schedule/inputs.h"

#include <algorithm>
#include <cstring>

#include "sim/exec/decode/program.h"
#include "sim/exec/decode/special_registers.h"
#include "sim/exec/schedule/block.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

void fill(std::byte* slot, Storage storage, std::uint64_t bits) {
  switch (storage) {
    case Storage::predicate:
      *reinterpret_cast<LaneMask*>(slot) = bits != 0 ? all_lanes : 0;
      break;
    case Storage::word:
      std::fill_n(reinterpret_cast<std::uint32_t*>(slot), warp_size,
                  static_cast<std::uint32_t>(bits));
      break;
    case Storage::doubleword:
      std::fill_n(reinterpret_cast<std::uint64_t*>(slot), warp_size, bits);
      break;
  }
}

std::uint64_t uniform_value(const ValueInfo& value, const ThreadContext& context) {
  if (value.origin == ValueOrigin::special) return special_registers()[value.bits].value(context);
  if (value.origin != ValueOrigin::parameter) return value.bits;
  const std::span<const std::byte> parameters = context.launch.config.parameters;
  const std::uint64_t offset = value.bits / 16;
  const std::uint64_t bytes = value.bits % 16;
  std::uint64_t bits = 0;
  if (offset + bytes <= parameters.size()) std::memcpy(&bits, &parameters[offset], bytes);
  return bits;
}

}  // namespace

void compute_constants(const Launch& launch, std::byte* end) {
  for (const Input& input : launch.program.launch_inputs) {
    fill(end + input.slot, input.value.storage, uniform_value(input.value, {launch}));
  }
  // The prologue runs in a warp whose registers start where the constants end, so that it can
  // write them.
  Warp warp;
  warp.constants = warp.registers = end;
  fill(end + true_slot, Storage::predicate, 1);
  warp.start(nullptr, all_lanes);
  for (const Op& op : launch.program.prologue) {
    const std::array<Op, 2> alone{op, Op{.run = stop_running}};
    op.run(alone.data(), warp, end, all_lanes);
  }
}

void set_thread_inputs(Warp& warp) {
  const Block& block = *warp.block;
  fill(warp.registers + true_slot, Storage::predicate, 1);
  for (const Input& input : block.launch.program.thread_inputs) {
    auto* lanes = reinterpret_cast<std::uint32_t*>(warp.registers + input.slot);
    const auto value = special_registers()[input.value.bits].value;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      lanes[lane] =
          static_cast<std::uint32_t>(value({block.launch, &block, warp.index * warp_size + lane}));
    }
  }
}

void set_block_inputs(Block& block) {
  for (const Input& input : block.launch.program.block_inputs) {
    const std::uint64_t bits = uniform_value(input.value, {block.launch, &block});
    for (Warp& warp : block.warps()) fill(warp.registers + input.slot, input.value.storage, bits);
  }
}

}  // namespace tilecheck::exec
