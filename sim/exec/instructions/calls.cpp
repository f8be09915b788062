// Calls, returns and the stack. Arguments and results are copied between the two frames.
#include "sim/exec/instructions/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/system_calls.h"
#include "sim/exec/instructions/transfer.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/block.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/undefined/hooks.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;
using Kind = ptx::Operand::Kind;
using std::uint32_t;
using std::uint64_t;

// Every call takes some stack, so that endless recursion ends.
constexpr uint32_t smallest_frame = 16;

uint32_t& frame_of(const Warp& warp, unsigned lane) {
  return reinterpret_cast<uint32_t*>(warp.registers + frame_slot)[lane];
}

// Returns the offset of the new bytes.
uint32_t grow_stack(const Step& step, unsigned lane, uint64_t bytes, uint32_t alignment) {
  const uint32_t limit = step.warp.block->launch.stack_bytes;
  const uint64_t start = round_up(step.warp.stack_top[lane], alignment);
  if (bytes > limit || start + bytes > limit) {
    trap(step.warp, step.op.site, lane_bit(lane), FaultKind::out_of_bounds,
         "the thread's stack has overflowed; cudaLimitStackSize sets its size",
         Trap::illegal_address);
  }
  step.warp.stack_top[lane] = static_cast<uint32_t>(start + bytes);
  if (undefined::is_tracked(step.warp)) {
    undefined::track_fresh(step.warp, {AddressSpace::local, lane, start, bytes});
  }
  return static_cast<uint32_t>(start);
}

// Calls exchange(bits), which returns the new bits, for each of a routine's registers in one lane.
template <class Exchange>
void exchange_registers(const Warp& warp, const Routine& routine, unsigned lane,
                        Exchange exchange) {
  const auto& [predicates, words, doublewords] = routine.registers;
  for (uint32_t i = 0; i < predicates.count; ++i) {
    LaneMask& mask = reinterpret_cast<LaneMask*>(warp.registers + predicates.first)[i];
    mask = (mask & ~lane_bit(lane)) | static_cast<LaneMask>(exchange(mask & lane_bit(lane)));
  }
  const auto exchange_all = [&]<class Word>(Word* first, uint32_t count) {
    for (Word* word = first + lane; word < first + count * warp_size; word += warp_size) {
      *word = static_cast<Word>(exchange(*word));
    }
  };
  exchange_all(reinterpret_cast<uint32_t*>(warp.registers + words.first), words.count);
  exchange_all(reinterpret_cast<uint64_t*>(warp.registers + doublewords.first), doublewords.count);
}

void copy_between_frames(std::byte* to_frame, const std::vector<Parameter>& to,
                         const std::byte* from_frame, const std::vector<Parameter>& from) {
  for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    std::memcpy(to_frame + to[i].offset, from_frame + from[i].offset,
                std::min(to[i].bytes, from[i].bytes));
  }
}

void enter(const Step& step, unsigned lane, const Routine& callee) {
  Warp& warp = step.warp;
  std::vector<CallRecord>& calls = warp.calls[lane];
  CallRecord record{&step.op, &callee, frame_of(warp, lane), warp.stack_top[lane], {}};
  if (std::any_of(calls.rbegin(), calls.rend(),
                  [&](const auto& outer) { return outer.callee == &callee; })) {
    exchange_registers(warp, callee, lane,
                       [&](uint64_t bits) { return record.saved_registers.emplace_back(bits); });
  }
  const std::byte* caller_frame = in_frame(warp, lane, 0);
  frame_of(warp, lane) =
      grow_stack(step, lane, std::max(callee.frame.bytes, smallest_frame), callee.frame.alignment);
  copy_between_frames(in_frame(warp, lane, 0), callee.frame.parameters, caller_frame,
                      step.details<CallSite>().arguments);
  if (undefined::is_tracked(warp)) undefined::track_call(warp, lane, record, frame_of(warp, lane));
  calls.push_back(std::move(record));
}

const Op* run_call(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  const Step step{*op, warp, registers, guarded_lanes(op, registers, active)};
  for_each_lane(step.lanes, [&](unsigned lane) {
    const auto address = step.get<uint64_t>(0, lane);
    const Routine* callee = warp.block->launch.program.routine_of(function_at(address));
    if (callee == nullptr) {
      trap(warp, op->site, lane_bit(lane), FaultKind::out_of_bounds,
           fmt::format("call to {:#x}, which is not a function of this module", address),
           Trap::illegal_address);
    }
    enter(step, lane, *callee);
    warp.set_aside(lane_bit(lane), callee->entry, Wait::none, 1);
  });
  return warp.continue_at(op + 1);
}

const Op* run_return(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  warp.charge(op->cost);
  for_each_lane(guarded_lanes(op, registers, active), [&](unsigned lane) {
    const CallRecord record = std::move(warp.calls[lane].back());
    warp.calls[lane].pop_back();
    if (undefined::is_tracked(warp)) {
      undefined::track_return(warp, lane, record, frame_of(warp, lane));
    }
    const std::byte* callee_frame = in_frame(warp, lane, 0);
    frame_of(warp, lane) = record.caller_frame;
    warp.stack_top[lane] = record.caller_stack_top;
    const Step call{*record.call, warp, registers, lane_bit(lane)};
    copy_between_frames(in_frame(warp, lane, 0), call.details<CallSite>().results, callee_frame,
                        record.callee->frame.returns);
    if (auto saved = record.saved_registers.begin(); saved != record.saved_registers.end()) {
      exchange_registers(warp, *record.callee, lane, [&](uint64_t /*bits*/) { return *saved++; });
    }
    warp.set_aside(lane_bit(lane), record.call + 1, Wait::none, -1);
  });
  return warp.continue_at(op + 1);
}

// An operand that is not a .param variable passes through eight bytes of the frame.
std::vector<Parameter> places_of(Decoder& decoder, std::span<const ptx::Operand> operands) {
  RoutineBuilder& builder = decoder.routine();
  std::vector<Parameter> places;
  for (const ptx::Operand& operand : operands) {
    if (builder.launch_parameter(operand))
      Decoder::unsupported("a kernel's parameter is passed on");
    places.push_back(operand.kind == Kind::function_variable
                         ? Parameter{builder.routine.frame.offsets[operand.index],
                                     static_cast<uint32_t>(builder.variable(operand).bytes)}
                         : builder.routine.frame.add(8, 8));
  }
  return places;
}

void transfer_registers(Decoder& decoder, AccessKind kind, std::span<const ptx::Operand> operands,
                        const std::vector<Parameter>& places) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const ptx::Operand& operand = operands[i];
    if (operand.kind == Kind::function_variable) continue;
    const Value value = operand.kind == Kind::reg  ? decoder.routine().register_value(operand.index)
                        : kind == AccessKind::load ? decoder.write(operand, ptx::Type::b64)
                                                   : decoder.read(operand, ptx::Type::b64);
    emit_frame_transfer(decoder, kind, places[i].offset, value);
  }
}

// call (results), target, (arguments), prototype; all but the target are optional.
void decode_call(Decoder& decoder) {
  decoder.take("uni");
  std::size_t next = 0;
  const auto take_list = [&]() -> std::span<const ptx::Operand> {
    if (next == decoder.operand_count() || decoder.operand(next).kind != Kind::list) return {};
    return decoder.operand(next++).elements;
  };
  const std::span<const ptx::Operand> results = take_list();
  const ptx::Operand& target = decoder.operand(next++);
  const std::span<const ptx::Operand> arguments = take_list();
  const CallSite site{places_of(decoder, arguments), places_of(decoder, results)};

  transfer_registers(decoder, AccessKind::store, arguments, site.arguments);
  if (target.kind == Kind::function && !decoder.module().functions[target.index].is_defined) {
    emit_system_call(decoder, decoder.module().functions[target.index].name, site);
  } else {
    decoder.routine().program.stack_grows = true;
    decoder.emit(run_call, {}, {decoder.read(target, ptx::Type::u64)}).attach(site);
  }
  transfer_registers(decoder, AccessKind::load, results, site.results);
}

void decode_return(Decoder& decoder) {
  decoder.take("uni");
  const RoutineBuilder& builder = decoder.routine();
  transfer_registers(decoder, AccessKind::store, builder.body.returns,
                     builder.routine.frame.returns);
  decoder.emit(builder.body.is_kernel ? basic_ops::exit() : run_return, {}, {}).kind =
      Draft::Kind::leave;
}

void allocate_on_stack(const Step& step) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    step.set(0, lane,
             grow_stack(step, lane, step.get<uint64_t>(1, lane),
                        static_cast<uint32_t>(step.op.immediate)));
  });
}

void save_stack(const Step& step) { step.write(0, step.warp.stack_top.data()); }

void restore_stack(const Step& step) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    const auto top = step.get<uint32_t>(0, lane);
    if (top > step.warp.stack_top[lane] || top < frame_of(step.warp, lane)) {
      trap(step.warp, step.op.site, lane_bit(lane), FaultKind::out_of_bounds,
           "the stack is restored to a place outside the current frame", Trap::illegal_address);
    }
    step.warp.stack_top[lane] = top;
  });
}

void decode_alloca(Decoder& decoder) {
  decoder.take_type();
  decoder.take("local");
  const std::int64_t alignment =
      decoder.operand_count() > 2 ? Decoder::integer(decoder.operand(2)) : 8;
  if (!std::has_single_bit(static_cast<uint32_t>(alignment)))
    Decoder::unsupported("its alignment is not a power of two");
  decoder.routine().program.stack_grows = true;
  decoder
      .emit(handler<allocate_on_stack>, {decoder.write(0, ptx::Type::u32)},
            {decoder.read(1, ptx::Type::u64)})
      .with_immediate(alignment);
}

constexpr InstructionRow rows[] = {
    {"call", decode_call,
     "of the functions that the driver supplies, printf, assert, malloc and free; no dynamic "
     "parallelism"},
    {"ret", decode_return},
    {"alloca", decode_alloca},
    {"stacksave",
     [](Decoder& decoder) {
       decoder.take_type();
       decoder.emit(handler<save_stack>, {decoder.write(0, ptx::Type::u32)}, {});
     }},
    {"stackrestore",
     [](Decoder& decoder) {
       decoder.take_type();
       decoder.emit(handler<restore_stack>, {}, {decoder.read(0, ptx::Type::u32)});
     }},
};

}  // namespace

std::byte* in_frame(const Warp& warp, unsigned lane, uint32_t offset) {
  return warp.stacks + std::size_t{lane} * warp.block->launch.stack_bytes + frame_of(warp, lane) +
         offset;
}

void receive_register_parameters(Decoder& decoder) {
  const RoutineBuilder& builder = decoder.routine();
  transfer_registers(decoder, AccessKind::load, builder.body.parameters,
                     builder.routine.frame.parameters);
}

InstructionFamily call_instructions() { return {"Calls", rows}; }

}  // namespace tilecheck::exec
