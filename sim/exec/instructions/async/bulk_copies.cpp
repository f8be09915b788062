// cp.async.bulk and cp.reduce.async.bulk of contiguous bytes, and the groups of all bulk stores.
#include <fmt/format.h>

#include "sim/exec/instructions/async/copy_engine.h"
#include "sim/exec/instructions/async/modifiers.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;
using std::uint64_t;

struct BulkForm {
  AddressSpace target = AddressSpace::global;
  bool multicast = false;
  Combine combine{};
};
// Every form has them all; those that it does not use are 0.
enum BulkOperand : std::uint8_t { target, source, size, barrier, mask, policy };

// The hardware drops the odd bytes, and may leave an mbarrier waiting for them.
std::uint32_t checked_size(const Origin& origin, const Step& step, unsigned lane) {
  const auto bytes = step.get<std::uint32_t>(size, lane);
  if (bytes % chunk_bytes != 0) {
    origin.report(
        FaultKind::misaligned,
        fmt::format("the size of a bulk copy must be a multiple of 16 bytes, not {}", bytes));
  }
  return bytes - bytes % chunk_bytes;
}

BoxCopy box_copy(const Step& step, unsigned lane, BulkOperand global, BulkOperand shared) {
  const Origin origin(step, lane_bit(lane));
  const auto address = step.get<uint64_t>(global, lane);
  if (address % chunk_bytes != 0) {
    origin.stop(FaultKind::misaligned,
                "the global address of a bulk copy must be a multiple of 16, and it is " +
                    origin.warp.block->launch.memory.describe(address),
                Trap::misaligned_address);
  }
  return {.origin = origin,
          .box = plain_box(address, checked_size(origin, step, lane)),
          .cache_policy = step.get<uint64_t>(policy, lane),
          .tile_space = shared == target ? step.details<BulkForm>().target : AddressSpace::shared,
          .tile = step.get<uint64_t>(shared, lane)};
}

void load(const Step& step) {
  const bool multicast = step.details<BulkForm>().multicast;
  for_each_lane(step.lanes, [&](unsigned lane) {
    issue_load(box_copy(step, lane, source, target), step.get<uint64_t>(barrier, lane),
               multicast ? std::optional(step.get<std::uint16_t>(mask, lane)) : std::nullopt);
  });
}

void store(const Step& step) {
  for_each_lane(distinct_lanes(step),
                [&](unsigned lane) { issue_store(box_copy(step, lane, target, source)); });
}

Outcome reduce(const Step& step) {
  if (!step.warp.committing) return Outcome::commit_later;
  for_each_lane(step.lanes, [&](unsigned lane) {
    issue_reduction(box_copy(step, lane, target, source), step.details<BulkForm>().combine);
  });
  return Outcome::done;
}

void prefetch(const Step& step) {
  for_each_lane(step.lanes,
                [&](unsigned lane) { issue_prefetch(box_copy(step, lane, source, target)); });
}

void send_to_peer(const Step& step) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    const Origin origin(step, lane_bit(lane));
    issue_peer_copy({.origin = origin,
                     .target = step.get<uint64_t>(target, lane),
                     .barrier = step.get<uint64_t>(barrier, lane),
                     .bytes = checked_size(origin, step, lane),
                     .combine = step.details<BulkForm>().combine},
                    step.get<uint64_t>(source, lane));
  });
}

void commit(const Step& step) {
  step.warp.bulk_read_groups.commit(step.lanes);
  step.warp.bulk_groups.commit(step.lanes);
  step.emit({.kind = events::SyncKind::commit, .queue = events::Completion::bulk_group});
}

template <bool ReadOnly>
void wait(const Step& step) {
  AsyncEngine& engine = step.warp.block->cluster.async;
  step.warp.bulk_read_groups.wait(engine, step.lanes, step.op.immediate);
  if constexpr (!ReadOnly) step.warp.bulk_groups.wait(engine, step.lanes, step.op.immediate);
  step.emit(
      {.kind = events::SyncKind::group_wait,
       .queue = ReadOnly ? events::Completion::bulk_read_group : events::Completion::bulk_group,
       .groups = static_cast<std::uint32_t>(step.op.immediate)});
}

Handler handler_for(AddressSpace to, AddressSpace from, bool reduces) {
  using enum AddressSpace;
  if (to == global && from == shared) return reduces ? handler<reduce> : handler<store>;
  if (to == cluster_shared && from == shared) return handler<send_to_peer>;
  if ((to == shared || to == cluster_shared) && from == global && !reduces) return handler<load>;
  Decoder::unsupported("no bulk copy goes between these state spaces");
}

void decode_copy(Decoder& d, Combine combine) {
  const BulkForm form{d.take_space(), d.take("multicast::cluster"), combine};
  const AddressSpace from = d.take_space();
  const Handler run = handler_for(form.target, from, combine.reduces());
  const bool signals = form.target != AddressSpace::global;
  take_required(d, signals ? completes_on_barrier : "bulk_group");
  OperandCursor operands(d);
  d.emit(run, {},
         {operands.address(form.target), operands.address(from), operands.value(Type::u32),
          signals ? operands.address(form.target) : d.constant(Storage::doubleword, 0),
          operands.value_if(form.multicast, Type::b16), operands.finish_with_policy()})
      .attach(form);
}

void decode_reduction(Decoder& d) {
  d.take("noftz");
  decode_copy(d, take_reduction(d, d.take_type()));
}

void decode_prefetch(Decoder& d) {
  take_required(d, "L2");
  take_required(d, "global");
  OperandCursor operands(d);
  const Value none = d.constant(Storage::doubleword, 0);
  d.emit(handler<prefetch>, {},
         {none, operands.address(AddressSpace::global), operands.value(Type::u32), none, none,
          operands.finish_with_policy()})
      .attach(BulkForm{});
}

void decode_wait(Decoder& d) {
  d.expect_operands(1);
  d.emit(d.take("read") ? handler<wait<true>> : handler<wait<false>>, {}, {})
      .with_immediate(Decoder::integer(d.operand(0)));
}

constexpr InstructionRow rows[] = {
    {"cp.async.bulk", [](Decoder& d) { decode_copy(d, Combine{}); }},
    {"cp.reduce.async.bulk", decode_reduction, "Into global memory, it completes at issue"},
    {"cp.async.bulk.prefetch", decode_prefetch},
    {"cp.async.bulk.commit_group", [](Decoder& d) { d.emit(handler<commit>, {}, {}); }},
    {"cp.async.bulk.wait_group", decode_wait},
};

}  // namespace

InstructionFamily bulk_copy_instructions() { return {"Bulk copies", rows}; }

}  // namespace tilecheck::exec
