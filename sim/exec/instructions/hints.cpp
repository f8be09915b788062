// Instructions that change no value: fences, cache hints and scheduling.
//
// Every access takes effect at once and in program order, and a launch ends before the next one
// starts, so fences and dependent launches have nothing to wait for. They matter to the checks.

#include "sim/exec/instructions/access_mode.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/sync_event.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/cache_policy.h"
#include "sim/exec/spaces/window.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;

void take_any(Decoder& decoder, std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) decoder.take(modifier);
}

void decode_fence(Decoder& decoder) {
  using events::Order;
  take_any(decoder,
           {"sc", "acq_rel", "gl", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const auto order =
      decoder.take_choice<Order>({{"acquire", Order::acquire}, {"release", Order::release}});
  emit_sync_event(decoder, {.kind = events::SyncKind::fence,
                            .order = order.value_or(Order::acquire_release),
                            .scope = take_scope(decoder).value_or(events::Scope::device)});
}

template <events::SyncKind Kind>
void decode_dependency(Decoder& decoder) {
  emit_sync_event(decoder, {.kind = Kind});
}

// A prefetch of an invalid address is no fault.
void prefetch(const Step& step) {
  if (step.warp.observer == nullptr) return;
  const auto& request = step.details<AccessRequest>();
  const auto* addresses = step.in<std::uint64_t>(0);
  LaneMask valid = 0;
  for_each_lane(step.lanes, [&](unsigned lane) {
    if (global_memory_near(step.warp, addresses[lane], true).holds(addresses[lane], 1))
      valid |= lane_bit(lane);
  });
  if (valid != 0) emit_access(step.warp, request, events::Space::global, valid, addresses);
}

void decode_prefetch(Decoder& decoder) {
  const AddressSpace space = decoder.take_space();
  const bool to_l1 = decoder.take("L1");
  decoder.take("L2");
  events::AccessMode mode = take_access_mode(decoder, events::AccessKind::prefetch, 1);
  mode.cache = to_l1 ? events::CacheOperator::ca : events::CacheOperator::cg;
  decoder.emit(handler<prefetch>, {}, {decoder.address_value(decoder.operand(0), space)})
      .attach(AccessRequest{decoder.site(), space, mode, 1});
}

void decode_line_hint(Decoder& decoder) { take_any(decoder, {"global", "L2", "L2::evict_normal"}); }

Priorities take_priorities(Decoder& decoder) {
  const auto take = [&] {
    using enum events::Eviction;
    const std::string_view name = decoder.take_prefixed("L2::evict_").value_or("");
    if (name.ends_with("first")) return first;
    if (name.ends_with("last")) return last;
    return name.ends_with("normal") ? normal : unchanged;
  };
  return {take(), take()};
}

void create_fractional_policy(const Step& step) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    step.set(0, lane, fractional_policy(step.details<Priorities>(), step.get<float>(1, lane)));
  });
}

void decode_fractional_policy(Decoder& decoder) {
  decoder.take("b64");
  const Value fraction = decoder.operand_count() > 1
                             ? decoder.read(1, Type::f32)
                             : decoder.constant(Storage::word, to_lane(1.0F));
  decoder.emit_pure(handler<create_fractional_policy>, {decoder.write(0, Type::b64)}, {fraction})
      .attach(take_priorities(decoder));
}

void create_range_policy(const Step& step) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    step.set(0, lane,
             range_policy(step.details<Priorities>(), step.get<std::uint64_t>(1, lane),
                          step.get<std::uint32_t>(2, lane), step.get<std::uint32_t>(3, lane)));
  });
}

void decode_range_policy(Decoder& decoder) {
  decoder.take("b64");
  decoder.expect_operands(4);
  const std::vector<Value> reads{decoder.address_value(decoder.operand(1), decoder.take_space()),
                                 decoder.read(2, Type::u32), decoder.read(3, Type::u32)};
  decoder.emit_pure(handler<create_range_policy>, {decoder.write(0, Type::b64)}, reads)
      .attach(take_priorities(decoder));
}

// An access property is a policy already.
void decode_converted_policy(Decoder& decoder) {
  take_any(decoder, {"L2", "b64"});
  decoder.emit_copy(decoder.write(0, Type::b64), decoder.read(1, Type::b64));
}

void decode_register_limit(Decoder& decoder) {
  take_any(decoder, {"inc", "dec", "sync", "aligned", "u32"});
  const std::int64_t count = Decoder::integer(decoder.operand(0));
  if (count < 24 || count > 256 || count % 8 != 0) {
    Decoder::unsupported("its count must be a multiple of 8 from 24 to 256");
  }
  decoder.require_architecture_specific_target();
}

void sleep(const Step& step) { step.warp.yield(); }

constexpr std::string_view ignored_by_caches = "accepted; the cache model does not act on it";
constexpr std::string_view by_first_address =
    "a warp's access, or a run of a copy's rows, gets the priority of its first address";

constexpr InstructionRow rows[] = {
    {"fence", decode_fence},
    {"membar", decode_fence},
    {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},
    {"applypriority", decode_line_hint, ignored_by_caches},
    {"discard", decode_line_hint, "the bytes keep their values"},
    {"createpolicy.fractional", decode_fractional_policy, by_first_address},
    {"createpolicy.range", decode_range_policy, by_first_address},
    {"createpolicy.cvt", decode_converted_policy, by_first_address},
    {"griddepcontrol.wait", decode_dependency<events::SyncKind::dependency_wait>,
     "the launch before has always ended"},
    {"griddepcontrol.launch_dependents", decode_dependency<events::SyncKind::dependency_trigger>},
    {"setmaxnreg", decode_register_limit, "the block's pool of registers is not counted"},
    {"nanosleep",
     [](Decoder& decoder) {
       decoder.take("u32");
       decoder.emit(handler<sleep>, {}, {});
     },
     "ends the warp's turn"},
    {"pmevent", [](Decoder& decoder) { decoder.take("mask"); }},
    {"tex", nullptr, "textures are not modelled", Fidelity::unsupported},
    {"tld4", nullptr, "textures are not modelled", Fidelity::unsupported},
    {"txq", nullptr, "textures are not modelled", Fidelity::unsupported},
    {"suld", nullptr, "surfaces are not modelled", Fidelity::unsupported},
    {"sust", nullptr, "surfaces are not modelled", Fidelity::unsupported},
    {"sured", nullptr, "surfaces are not modelled", Fidelity::unsupported},
    {"suq", nullptr, "surfaces are not modelled", Fidelity::unsupported},
    {"multimem", nullptr, "there is one device", Fidelity::unsupported},
};

}  // namespace

InstructionFamily hint_instructions() { return {"Fences, hints and the rest", rows}; }

}  // namespace tilecheck::exec
