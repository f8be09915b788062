// cp.async: each thread copies up to 16 bytes from global to shared memory.
#include <fmt/format.h>

#include <cstring>

#include "sim/exec/instructions/async/barrier_handle.h"
#include "sim/exec/instructions/async/modifiers.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/ops/lanewise.h"
#include "sim/exec/spaces/cache_policy.h"
#include "sim/exec/undefined/hooks.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;
using ptx::Type;

constexpr events::Completion queue = events::Completion::copy_group;

struct CopyForm {
  events::AccessMode read;
  std::uint32_t bytes = 0;
};
enum CopyOperand : std::uint8_t {
  target_operand,
  source_operand,
  source_bytes_operand,
  policy_operand
};

// A warp's copy, from its issue until the engine calls it.
struct WarpCopy {
  Lanes<std::byte*> targets;
  Lanes<std::byte*> sources;
  Lanes<std::uint8_t> source_bytes{};  // the rest of a target is zeroed
  LaneMask lanes = 0;
  std::uint32_t bytes = 0;

  [[nodiscard]] std::array<std::byte, 16> data_of(unsigned lane) const {
    std::array<std::byte, 16> data{};
    if (source_bytes[lane] != 0) std::memcpy(data.data(), sources[lane], source_bytes[lane]);
    return data;
  }

  void operator()() const {
    for_each_lane(lanes, [this](unsigned lane) {
      if (source_bytes[lane] == 16) {
        std::memcpy(targets[lane], sources[lane], 16);
        return;
      }
      std::memset(targets[lane], 0, bytes);
      if (source_bytes[lane] != 0) std::memcpy(targets[lane], sources[lane], source_bytes[lane]);
    });
  }
};

// Only the bytes that are read need to exist, so lanes that read equally many are taken together.
void find_sources(const Step& step, WarpCopy& copy) {
  AccessRequest read{step.op.site, AddressSpace::global, step.details<CopyForm>().read, 0,
                     copy.bytes};
  read.mode.l2_eviction = eviction_of_policy(step.uniform<std::uint64_t>(policy_operand),
                                             step.uniform<std::uint64_t>(source_operand));
  for_each_value<std::uint32_t>(
      step, source_bytes_operand, [&](std::uint32_t bytes, LaneMask same) {
        read.bytes = bytes;
        if (read.bytes > copy.bytes) {
          Origin(step, same)
              .report(FaultKind::invalid_instruction,
                      fmt::format("the source size is {} bytes, more than the copy's {}",
                                  read.bytes, copy.bytes));
        } else if (read.bytes != 0) {
          Lanes<std::byte*> hosts;
          const auto* addresses = step.in<std::uint64_t>(source_operand);
          for_each_lane(resolve_lanes(step.warp, read, same, addresses, hosts), [&](unsigned lane) {
            __builtin_prefetch(hosts[lane]);
            copy.sources[lane] = hosts[lane];
            copy.source_bytes[lane] = read.bytes;
          });
        }
      });
}

// A copy changes nothing if its target holds the same bytes, or will once an earlier copy lands.
class CopiedData final : public events::StoredData {
 public:
  CopiedData(const WarpCopy& copy, const AsyncEngine& engine) : copy_(copy), engine_(engine) {}

  [[nodiscard]] bool changes_memory(unsigned lane) const override {
    const std::byte* target = copy_.targets[lane];
    const auto bytes = copy_.data_of(lane);
    bool is_pending = false;
    const bool differs = engine_.any_pending<WarpCopy>([&](const WarpCopy& earlier) {
      bool any = false;
      for_each_lane(earlier.lanes, [&](unsigned other) {
        if (earlier.targets[other] != target) return;
        is_pending = true;
        any |= earlier.bytes != copy_.bytes || earlier.data_of(other) != bytes;
      });
      return any;
    });
    return is_pending ? differs : std::memcmp(target, bytes.data(), copy_.bytes) != 0;
  }
  [[nodiscard]] bool is_same_in(unsigned lane, unsigned other_lane) const override {
    return copy_.data_of(lane) == copy_.data_of(other_lane);
  }

 private:
  const WarpCopy& copy_;
  const AsyncEngine& engine_;
};

void issue(const Step& step) {
  WarpCopy copy;
  copy.bytes = step.details<CopyForm>().bytes;
  find_sources(step, copy);
  const AccessRequest write{step.op.site,
                            AddressSpace::shared,
                            {.kind = AccessKind::store, .asynchronous = true, .completion = queue},
                            copy.bytes,
                            copy.bytes};
  const CopiedData data(copy, step.warp.block->cluster.async);
  copy.lanes = resolve_lanes(step.warp, write, step.lanes, step.in<std::uint64_t>(target_operand),
                             copy.targets, &data);
  if (undefined::is_tracked(step.warp)) undefined::track_thread_copy(step, copy.bytes);
  step.warp.copy_groups.add(step.warp.block->cluster.async.submit(copy), step.lanes);
}

void commit(const Step& step) {
  step.warp.copy_groups.commit(step.lanes);
  step.emit({.kind = events::SyncKind::commit, .queue = queue});
}

void wait(const Step& step) {
  step.warp.copy_groups.wait(step.warp.block->cluster.async, step.lanes, step.op.immediate);
  step.emit({.kind = events::SyncKind::group_wait,
             .queue = queue,
             .groups = static_cast<std::uint32_t>(step.op.immediate)});
}

struct ArrivalForm {
  AddressSpace space;
  bool counted;  // the barrier's initial count allows for this arrival
};

// Each thread arrives once all of its earlier copies are complete.
void arrive_after_copies(const Step& step) {
  const auto& form = step.details<ArrivalForm>();
  const Ticket newest = step.warp.copy_groups.newest();
  for_each_barrier(step, 0, form.space, [&](const BarrierHandle& barrier, LaneMask lanes) {
    const std::int64_t arrivals = std::popcount(lanes);
    barrier.require_own();
    barrier.emit(events::SyncKind::mbarrier_copies_arrival, lanes);
    if (!form.counted) barrier.update({.arrivals = -arrivals});
    const Origin origin(step, lanes);
    origin.engine().submit([=] {
      origin.warp.copy_groups.finish_through(origin.engine(), lanes, newest);
      barrier.update({.arrivals = arrivals});
    });
  });
}

std::uint32_t unless_ignored(bool ignored, std::uint32_t bytes) { return ignored ? 0 : bytes; }

// The operand is absent, a size, or a predicate that says to read nothing.
Value source_bytes(Decoder& d, OperandCursor& operands, std::uint32_t bytes) {
  const Value all = d.constant(Storage::word, bytes);
  if (operands.left() == (d.has("L2::cache_hint") ? 1 : 0)) return all;
  const ptx::Operand& operand = operands.next();
  if (!d.is_predicate(operand)) return d.read(operand, Type::u32);
  const Value size = d.temporary(Storage::word);
  d.emit_pure(per_lane<unless_ignored>(), {size}, {d.read(operand, Type::pred), all});
  return size;
}

void decode_copy(Decoder& d) {
  using events::CacheOperator;
  const auto cache =
      d.take_choice<CacheOperator>({{"ca", CacheOperator::ca}, {"cg", CacheOperator::cg}});
  const auto prefetch =
      d.take_choice<std::uint16_t>({{"L2::64B", 64}, {"L2::128B", 128}, {"L2::256B", 256}});
  if (!cache || d.take_space() != AddressSpace::shared || d.take_space() != AddressSpace::global) {
    Decoder::unsupported("it must be .ca or .cg, to .shared from .global");
  }
  OperandCursor operands(d);
  const Value target = operands.address(AddressSpace::shared);
  const Value source = operands.address(AddressSpace::global);
  const std::int64_t bytes = Decoder::integer(operands.next());
  if (bytes != 4 && bytes != 8 && bytes != 16) Decoder::unsupported("its size must be 4, 8 or 16");
  const Value size = source_bytes(d, operands, bytes);
  d.emit(handler<issue>, {}, {target, source, size, operands.finish_with_policy()})
      .attach(CopyForm{{.cache = *cache,
                        .l2_prefetch_bytes = prefetch.value_or(0),
                        .asynchronous = true,
                        .completion = queue},
                       static_cast<std::uint32_t>(bytes)});
}

void decode_arrive(Decoder& d) {
  take_required(d, "b64");
  d.expect_operands(1);
  const ArrivalForm form{d.take_space(), d.take("noinc")};
  d.emit(handler<arrive_after_copies>, {}, {d.address_value(d.operand(0), form.space)})
      .attach(form);
}

constexpr InstructionRow rows[] = {
    {"cp.async", decode_copy},
    {"cp.async.commit_group", [](Decoder& d) { d.emit(handler<commit>, {}, {}); }},
    {"cp.async.wait_group",
     [](Decoder& d) {
       d.emit(handler<wait>, {}, {}).with_immediate(Decoder::integer(d.operand(0)));
     }},
    {"cp.async.wait_all",
     [](Decoder& d) {
       d.emit(handler<commit>, {}, {});
       d.emit(handler<wait>, {}, {});
     }},
    {"cp.async.mbarrier.arrive", decode_arrive},
};

}  // namespace

InstructionFamily thread_copy_instructions() { return {"Asynchronous copies by threads", rows}; }

}  // namespace tilecheck::exec
