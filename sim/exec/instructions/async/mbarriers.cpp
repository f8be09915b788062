// The mbarrier instructions.
#include "sim/exec/instructions/async/barrier_handle.h"
#include "sim/exec/instructions/async/modifiers.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/sync_event.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/ops/lanewise.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;

struct BarrierForm {
  AddressSpace space = AddressSpace::generic;
  bool own_only = true;
  bool drops = false;
  bool may_complete = true;
  bool releases = true;
  std::int8_t byte_sign = 1;
};

template <class Visit>
void for_each_barrier(const Step& step, unsigned operand, Visit visit) {
  const auto& form = step.details<BarrierForm>();
  for_each_barrier(step, operand, form.space, [&](const BarrierHandle& barrier, LaneMask lanes) {
    if (form.own_only) barrier.require_own();
    visit(barrier, lanes);
  });
}

void initialize(const Step& step) {
  for_each_barrier(step, 0, [&](const BarrierHandle& barrier, LaneMask lanes) {
    barrier.initialize(step.get<std::uint32_t>(1, first_lane(lanes)));
  });
}

void invalidate(const Step& step) {
  for_each_barrier(step, 0, [](const BarrierHandle& barrier, LaneMask) { barrier.invalidate(); });
}

// token = update(address, arrivals, bytes)
void update(const Step& step) {
  const auto& form = step.details<BarrierForm>();
  for_each_barrier(step, 1, [&](const BarrierHandle& barrier, LaneMask lanes) {
    BarrierUpdate sum{.drops = form.drops, .may_complete = form.may_complete};
    for_each_lane(lanes, [&](unsigned lane) {
      sum.arrivals += step.get<std::uint32_t>(2, lane);
      sum.bytes += form.byte_sign * std::int64_t{step.get<std::uint32_t>(3, lane)};
    });
    if (sum.arrivals != 0) {
      barrier.emit(events::SyncKind::mbarrier_arrival, lanes,
                   form.releases ? events::Order::release : events::Order::relaxed);
    }
    Mbarrier token = barrier.update(sum);
    for_each_lane(lanes, [&](unsigned lane) {
      step.set(0, lane, token.pack());
      // Only these tokens may be asked for their count, and each lane gets its own.
      if (!form.may_complete) token.pending -= step.get<std::uint32_t>(2, lane);
    });
  });
}

// Both test_wait and try_wait: a wait that gives up at once is within try_wait's time limit.
void test(const Step& step) {
  const LaneMask odd = step.predicate(2);
  LaneMask complete = 0;
  for_each_barrier(step, 1, [&](const BarrierHandle& barrier, LaneMask lanes) {
    complete |= lanes & (barrier.test(true) ? odd : ~odd);
    if ((lanes & complete) != 0) barrier.emit(events::SyncKind::mbarrier_wait, lanes & complete);
    if ((lanes & ~complete) != 0) barrier.keep_waiting(lanes & ~complete);
  });
  step.set_predicate(0, complete);
}

bool parity_of_token(std::uint64_t token) { return Mbarrier::unpack(token).parity; }
bool is_odd(std::uint32_t phase) { return (phase & 1) != 0; }
std::uint32_t pending_count(std::uint64_t token) { return Mbarrier::unpack(token).pending; }

BarrierForm take_form(Decoder& d) {
  const bool releases = !d.take("relaxed");
  take_order_and_scope(d);
  take_required(d, "b64");
  return {.space = d.take_space(), .releases = releases};
}

void decode_init_fence(Decoder& d) {
  take_order_and_scope(d);
  emit_sync_event(d, {.kind = events::SyncKind::fence,
                      .order = events::Order::release,
                      .scope = events::Scope::cluster});
}

void decode_init(Decoder& d) {
  const BarrierForm form = take_form(d);
  d.expect_operands(2);
  d.emit(handler<initialize>, {}, {d.address_value(d.operand(0), form.space), d.read(1, Type::u32)})
      .attach(form);
}

void decode_inval(Decoder& d) {
  const BarrierForm form = take_form(d);
  d.expect_operands(1);
  d.emit(handler<invalidate>, {}, {d.address_value(d.operand(0), form.space)}).attach(form);
}

template <bool Drops, bool Expects>
void decode_arrive(Decoder& d) {
  BarrierForm form = take_form(d);
  form.drops = Drops;
  form.may_complete = !d.take("noComplete");
  OperandCursor operands(d);
  const ptx::Operand& token = operands.next();
  form.own_only = token.kind != ptx::Operand::Kind::sink;
  const Value address = operands.address(form.space);
  const Value arrivals = operands.value_if(!Expects && operands.left() != 0, Type::u32, 1);
  const Value bytes = operands.value_if(Expects, Type::u32);
  operands.finish();
  d.emit(handler<update>, {d.write(token, Type::b64)}, {address, arrivals, bytes}).attach(form);
}

template <std::int8_t Sign>
void decode_bytes(Decoder& d) {
  BarrierForm form = take_form(d);
  form.own_only = false;
  form.byte_sign = Sign;
  d.expect_operands(2);
  d.emit(handler<update>, {d.temporary(Storage::doubleword)},
         {d.address_value(d.operand(0), form.space), d.constant(Storage::word, 0),
          d.read(1, Type::u32)})
      .attach(form);
}

void decode_test(Decoder& d) {
  const BarrierForm form = take_form(d);
  if (d.operand_count() != 4) d.expect_operands(3);  // the fourth is a time limit
  const Value odd = d.temporary(Storage::predicate);
  if (d.take("parity")) {
    d.emit_pure(lanewise<is_odd>(), {odd}, {d.read(2, Type::u32)});
  } else {
    d.emit_pure(per_lane<parity_of_token>(), {odd}, {d.read(2, Type::b64)});
  }
  d.emit(handler<test>, {d.write(0, Type::pred)}, {d.address_value(d.operand(1), form.space), odd})
      .attach(form);
}

void decode_pending_count(Decoder& d) {
  take_required(d, "b64");
  d.emit_operation(per_lane<pending_count>(), {Type::u32, Type::b64});
}

constexpr InstructionRow rows[] = {
    {"mbarrier.init", decode_init},
    {"mbarrier.inval", decode_inval},
    {"mbarrier.arrive", decode_arrive<false, false>},
    {"mbarrier.arrive.expect_tx", decode_arrive<false, true>},
    {"mbarrier.arrive_drop", decode_arrive<true, false>},
    {"mbarrier.arrive_drop.expect_tx", decode_arrive<true, true>},
    {"mbarrier.expect_tx", decode_bytes<1>},
    {"mbarrier.complete_tx", decode_bytes<-1>},
    {"mbarrier.test_wait", decode_test},
    {"mbarrier.try_wait", decode_test, "Never suspends the thread"},
    {"mbarrier.pending_count", decode_pending_count},
    {"fence.mbarrier_init", decode_init_fence},
};

}  // namespace

InstructionFamily mbarrier_instructions() { return {"Mbarriers", rows}; }

}  // namespace tilecheck::exec
