// Instructions that change no value: fences, cache hints and scheduling.
//
// Every access takes effect at once and in program order, and a launch ends before the next one
// starts, so fences and dependent launches have nothing to wait for.

#include "sim/exec/instructions/access_mode.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/window.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;

void take_any(Decoder& decoder, std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) decoder.take(modifier);
}

void decode_nothing(Decoder& /*decoder*/) {}

void decode_fence(Decoder& decoder) {
  take_any(decoder, {"sc", "acq_rel", "acquire", "release", "gl", "sync_restrict::shared::cta",
                     "sync_restrict::shared::cluster"});
  take_scope(decoder);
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

void decode_policy(Decoder& decoder) {
  while (decoder.take_prefixed("L2")) {
  }
  take_any(decoder, {"fractional", "range", "cvt", "global", "b64"});
  decoder.emit_copy(decoder.write(0, Type::b64), decoder.constant(Storage::doubleword, 0));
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

constexpr InstructionRow rows[] = {
    {"fence", decode_fence},
    {"membar", decode_fence},
    {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},
    {"applypriority", decode_line_hint, ignored_by_caches},
    {"discard", decode_line_hint, "the bytes keep their values"},
    {"createpolicy", decode_policy, ignored_by_caches},
    {"griddepcontrol.wait", decode_nothing, "the launch before has always ended"},
    {"griddepcontrol.launch_dependents", decode_nothing},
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
