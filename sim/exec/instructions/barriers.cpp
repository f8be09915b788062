// A block's sixteen barriers, and the cluster's.
#include <fmt/core.h>

#include <bit>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/cluster.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;
using std::uint32_t;

void check_request(const Step& step, uint32_t barrier, uint32_t threads) {
  if (barrier >= Block::barrier_count || threads % warp_size != 0) {
    trap(step.warp, step.op.site, step.lanes, FaultKind::invalid_instruction,
         fmt::format("barrier {} for {} threads: barriers are 0 to 15, and count whole warps",
                     barrier, threads),
         Trap::illegal_instruction);
  }
  const BarrierRequest& earlier = step.warp.barrier_request;
  if (earlier.lanes != 0 && earlier.barrier != barrier) {
    trap(step.warp, step.op.site, step.lanes, FaultKind::divergence,
         fmt::format("these lanes reach barrier {} while others of their warp wait at barrier {}",
                     barrier, earlier.barrier),
         Trap::hang);
  }
  if (earlier.lanes != 0) check_lanes_agree(step.warp, step.op.site, step.lanes);
}

// The operands are the barrier, the thread count, and the predicate that a reduction counts.
template <bool Waits>
const Op* run_barrier(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  const Step step{*op, warp, registers, guarded_lanes(op, registers, active)};
  if (step.lanes == 0) return run_next(op, warp, registers, active);
  const auto barrier = step.uniform<uint32_t>(0);
  const auto threads = step.uniform<uint32_t>(1);
  check_request(step, barrier, threads);
  BarrierRequest& request = warp.barrier_request;
  request = {request.lanes | step.lanes,
             op->site,
             barrier,
             threads,
             Waits,
             request.true_predicates + std::popcount(step.predicate(2) & step.lanes)};
  warp.set_aside(step.lanes, op + 1, Wait::barrier);
  if (request.lanes == warp.alive()) warp.block->arrive(warp);
  return warp.continue_at(op + 1);
}

// Operands [first, end) are the barrier and, optionally, its thread count.
void emit_barrier(Decoder& decoder, Handler run, std::size_t first, std::size_t end,
                  Value predicate) {
  decoder.take("cta");
  decoder.take("aligned");
  if (end != first + 1 && end != first + 2) Decoder::unsupported("it has the wrong operands");
  const Value threads =
      end == first + 2 ? decoder.read(first + 1, Type::u32) : decoder.constant(Storage::word, 0);
  decoder.emit(run, {}, {decoder.read(first, Type::u32), threads, predicate});
}

template <bool Waits>
void decode_barrier(Decoder& decoder) {
  emit_barrier(decoder, run_barrier<Waits>, 0, decoder.operand_count(),
               decoder.constant(Storage::predicate, 0));
}

void count_true(const Step& step) {
  for_each_lane(step.lanes,
                [&](unsigned lane) { step.set(0, lane, step.warp.barrier_true_predicates); });
}
void all_true(const Step& step) {
  step.set_predicate(
      0, step.warp.barrier_true_predicates == step.warp.barrier_threads ? all_lanes : 0);
}
void any_true(const Step& step) {
  step.set_predicate(0, step.warp.barrier_true_predicates != 0 ? all_lanes : 0);
}

void decode_reduction(Decoder& decoder) {
  const bool counts = decoder.take("popc");
  const auto result =
      counts
          ? handler<count_true>
          : decoder.take_choice<Handler>({{"and", handler<all_true>}, {"or", handler<any_true>}});
  if (!result) Decoder::unsupported("its operation is missing or unknown");
  decoder.take_type();
  const std::size_t last = decoder.operand_count() - 1;
  emit_barrier(decoder, run_barrier<true>, 1, last, decoder.read(last, Type::pred));
  decoder.emit(*result, {decoder.write(0, counts ? Type::u32 : Type::pred)}, {});
}

template <events::Order Order>
void arrive_at_cluster(const Step& step) {
  step.emit({.kind = events::SyncKind::cluster_arrival, .order = Order});
  step.warp.block->cluster.arrive(step.warp, step.lanes);
}

void leave_cluster_barrier(const Step& step) {
  step.emit({.kind = events::SyncKind::cluster_wait});
}

const Op* wait_for_cluster(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  const LaneMask lanes = guarded_lanes(op, registers, active);
  if (const LaneMask absent = lanes & ~warp.cluster_wait_due; absent != 0) {
    trap(warp, op->site, absent, FaultKind::deadlock,
         "these lanes wait at the cluster's barrier without having arrived at it", Trap::hang);
  }
  warp.cluster_wait_due &= ~lanes;
  if (const LaneMask early = lanes & warp.cluster_arrived; early != 0) {
    warp.set_aside(early, op + 1, Wait::cluster_barrier);
  }
  return warp.continue_at(op + 1);
}

void decode_cluster_arrival(Decoder& decoder) {
  decoder.take("aligned");
  decoder.take("release");
  decoder.emit(decoder.take("relaxed") ? handler<arrive_at_cluster<events::Order::relaxed>>
                                       : handler<arrive_at_cluster<events::Order::release>>,
               {}, {});
}

void decode_cluster_wait(Decoder& decoder) {
  decoder.take("aligned");
  decoder.take("acquire");
  decoder.emit(wait_for_cluster, {}, {});
  decoder.emit(handler<leave_cluster_barrier>, {}, {});
}

constexpr InstructionRow rows[] = {
    {"bar.sync", decode_barrier<true>},
    {"bar.arrive", decode_barrier<false>},
    {"bar.red", decode_reduction},
    {"barrier.sync", decode_barrier<true>},
    {"barrier.arrive", decode_barrier<false>},
    {"barrier.red", decode_reduction},
    {"barrier.cluster.arrive", decode_cluster_arrival},
    {"barrier.cluster.wait", decode_cluster_wait},
};

}  // namespace

InstructionFamily barrier_instructions() { return {"Barriers", rows}; }

}  // namespace tilecheck::exec
