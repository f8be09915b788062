// Editing tensor maps on the device, and the fences between proxies.
//
// The executor keeps one copy of memory for all proxies, so a fence changes no value.
#include <cstring>

#include "sim/exec/instructions/async/modifiers.h"
#include "sim/exec/instructions/async/origin.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/sync_event.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/tensor_map.h"
#include "sim/exec/undefined/hooks.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;
using ptx::Type;

struct ReplaceForm {
  AddressSpace space;
  TensorMapField field;
  unsigned index;
};

// The maps that some lanes' addresses name. Returns the lanes whose access may go ahead.
LaneMask find_maps(const Step& step, LaneMask lanes, unsigned operand, AddressSpace space,
                   AccessKind kind, Lanes<std::byte*>& maps) {
  const AccessRequest request{
      step.op.site, space, {.kind = kind}, tensor_map_bytes, tensor_map_alignment};
  return resolve_lanes(step.warp, request, lanes, step.in<std::uint64_t>(operand), maps);
}

template <class Word>
void replace(const Step& step) {
  const auto& form = step.details<ReplaceForm>();
  Lanes<std::byte*> maps;
  for_each_lane(find_maps(step, step.lanes, 0, form.space, AccessKind::store, maps),
                [&](unsigned lane) {
                  replace_field(EncodedTensorMap(maps[lane], tensor_map_bytes), form.field,
                                form.index, step.get<Word>(1, lane));
                });
}

// The warp copies one map.
void publish(const Step& step) {
  const unsigned lane = first_lane(step.lanes);
  Lanes<std::byte*> from;
  Lanes<std::byte*> to;
  if (find_maps(step, lane_bit(lane), 1, AddressSpace::shared, AccessKind::load, from) != 0 &&
      find_maps(step, lane_bit(lane), 0, AddressSpace::global, AccessKind::store, to) != 0) {
    std::memcpy(to[lane], from[lane], tensor_map_bytes);
    if (!undefined::is_tracked(step.warp)) return;
    undefined::track_write(step.warp, {AddressSpace::global, lane, step.get<std::uint64_t>(0, lane),
                                       tensor_map_bytes});
  }
}

TensorMapField take_field(Decoder& d) {
  using enum TensorMapField;
  const auto field = d.take_choice<TensorMapField>({{"global_address", address},
                                                    {"rank", last_dimension},
                                                    {"elemtype", type},
                                                    {"interleave_layout", interleave},
                                                    {"swizzle_mode", swizzle},
                                                    {"fill_mode", fill},
                                                    {"global_dim", size},
                                                    {"global_stride", stride},
                                                    {"box_dim", box},
                                                    {"element_stride", step}});
  if (!field) Decoder::unsupported("sm_90 has no such field");
  return *field;
}

void decode_replace(Decoder& d) {
  d.require_architecture_specific_target();
  take_required(d, "tile");
  take_required(d, "b1024");
  ReplaceForm form{d.take_space(), take_field(d), 0};
  const Type type = d.take_type();
  OperandCursor operands(d);
  const Value map = operands.address(form.space);
  if (form.field >= TensorMapField::size) {
    const std::int64_t index = Decoder::integer(operands.next());
    if (index < 0 || index >= TensorMap::most_dimensions)
      Decoder::unsupported("its index must be 0 to 4");
    form.index = index;
  }
  const Value value = operands.value(type);
  operands.finish();
  d.emit(
       ptx::bits_of(type) == 64 ? handler<replace<std::uint64_t>> : handler<replace<std::uint32_t>>,
       {}, {map, value})
      .attach(form);
}

void decode_publish(Decoder& d) {
  for (const char* modifier : {"global", "shared::cta", "tensormap::generic", "sync", "aligned"}) {
    take_required(d, modifier);
  }
  take_order_and_scope(d);
  d.expect_operands(3);
  if (Decoder::integer(d.operand(2)) != tensor_map_bytes)
    Decoder::unsupported("its size must be 128");
  d.require_convergence();
  d.emit(handler<publish>, {},
         {d.address_value(d.operand(0), AddressSpace::global),
          d.address_value(d.operand(1), AddressSpace::shared)});
}

void decode_fence(Decoder& d) {
  if (d.take("async") || d.take("async::generic")) {
    emit_sync_event(d, {.kind = events::SyncKind::proxy_fence});
  }
  for (const char* proxy : {"alias", "tensormap::generic"}) d.take(proxy);
  d.take_prefixed("sync_restrict::");
  d.take_space();
  take_order_and_scope(d);
}

void decode_prefetch(Decoder& d) {
  if (!d.take("param")) d.take_space();
}

constexpr std::string_view no_effect = "Changes no value: all proxies see one memory";

constexpr InstructionRow rows[] = {
    {"tensormap.replace", decode_replace},     {"tensormap.cp_fenceproxy", decode_publish},
    {"prefetch.tensormap", decode_prefetch},   {"fence.proxy", decode_fence, no_effect},
    {"membar.proxy", decode_fence, no_effect},
};

}  // namespace

InstructionFamily proxy_instructions() { return {"Tensor maps and proxy fences", rows}; }

}  // namespace tilecheck::exec
