#include "sim/exec/instructions/system_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/printf_format.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/device_heap.h"
#include "sim/exec/undefined/hooks.h"

namespace tilecheck::exec {
namespace {

using std::uint32_t;
using std::uint64_t;

// One lane's call.
class Caller final : public PrintfSource {
 public:
  Caller(const Step& step, unsigned lane) : step_(step), lane_(lane) {}

  [[nodiscard]] uint64_t argument(std::size_t index) const {
    const Parameter& place = step_.details<CallSite>().arguments[index];
    uint64_t bits = 0;
    std::memcpy(&bits, in_frame(step_.warp, lane_, place.offset), std::min(place.bytes, 8U));
    return bits;
  }

  void give_result(uint64_t bits) const {
    for (const Parameter& place : step_.details<CallSite>().results) {
      std::memcpy(in_frame(step_.warp, lane_, place.offset), &bits, std::min(place.bytes, 8U));
      if (!undefined::is_tracked(step_.warp)) continue;
      const uint32_t frame = reinterpret_cast<uint32_t*>(step_.registers + frame_slot)[lane_];
      undefined::track_write(step_.warp,
                             {AddressSpace::local, lane_, frame + place.offset, place.bytes});
    }
  }

  uint64_t load(uint64_t address, uint32_t bytes) override {
    const Target target =
        resolve(step_.warp, {step_.op.site, AddressSpace::generic, {}, bytes}, lane_, address);
    uint64_t bits = 0;
    if (target.host != nullptr) std::memcpy(&bits, target.host, bytes);
    if (undefined::is_tracked(step_.warp)) {
      undefined::track_print(step_, {AddressSpace::generic, lane_, address, bytes});
    }
    return bits;
  }

 private:
  const Step& step_;
  unsigned lane_;
};

void print(const Step& step) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    Caller caller(step, lane);
    caller.give_result(format_printf(caller, caller.argument(0), caller.argument(1),
                                     step.warp.block->cluster.output().printed));
  });
}

// __assertfail(condition, file, line, function, character size)
void fail_assertion(const Step& step) {
  Block& block = *step.warp.block;
  for_each_lane(step.lanes, [&](unsigned lane) {
    Caller caller(step, lane);
    const events::Dim3 thread =
        coordinates_of(step.warp.index * warp_size + lane, block.launch.shape().block);
    block.cluster.output().assertion_messages += fmt::format(
        "{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
        caller.string_at(caller.argument(1)), caller.argument(2),
        caller.string_at(caller.argument(3)), block.id.index.x, block.id.index.y, block.id.index.z,
        thread.x, thread.y, thread.z, caller.string_at(caller.argument(0)));
  });
  Caller first(step, first_lane(step.lanes));
  trap(step.warp, step.op.site, step.lanes, FaultKind::assertion,
       fmt::format("assertion `{}` failed", first.string_at(first.argument(0))), Trap::assertion);
}

Outcome allocate(const Step& step) {
  if (!step.warp.committing) return Outcome::commit_later;
  for_each_lane(step.lanes, [&](unsigned lane) {
    const Caller caller(step, lane);
    const uint64_t bytes = caller.argument(0);
    const uint64_t address = step.warp.block->launch.heap->allocate(bytes);
    if (address != 0)
      step.emit({.kind = events::SyncKind::heap_allocation, .address = address, .bytes = bytes});
    caller.give_result(address);
    if (undefined::is_tracked(step.warp)) {
      undefined::track_fresh(step.warp, {AddressSpace::global, lane, address, bytes});
    }
  });
  return Outcome::done;
}

Outcome release(const Step& step) {
  if (!step.warp.committing) return Outcome::commit_later;
  for_each_lane(step.lanes, [&](unsigned lane) {
    const uint64_t address = Caller(step, lane).argument(0);
    if (address == 0 || step.warp.block->launch.heap->release(address)) return;
    report_fault(
        step.warp, step.op.site, lane_bit(lane), FaultKind::use_after_free,
        "free " + step.warp.memory->describe(address) + ", where no live allocation starts");
  });
  return Outcome::done;
}

struct SystemCall {
  std::string_view name;
  Handler run;
  std::size_t arguments;
  bool uses_heap = false;
};

constexpr SystemCall system_calls[] = {
    {"vprintf", handler<print>, 2},
    {"__assertfail", handler<fail_assertion>, 5},
    {"malloc", handler<allocate>, 1, true},
    {"free", handler<release>, 1, true},
};

}  // namespace

void emit_system_call(Decoder& decoder, std::string_view name, const CallSite& site) {
  const auto* call = std::ranges::find(system_calls, name, &SystemCall::name);
  if (call == std::end(system_calls) || call->arguments != site.arguments.size()) {
    Decoder::unsupported(fmt::format("the function {} is not defined in this module", name));
  }
  decoder.routine().program.uses_heap |= call->uses_heap;
  decoder.emit(call->run, {}, {}).attach(site);
}

}  // namespace tilecheck::exec
