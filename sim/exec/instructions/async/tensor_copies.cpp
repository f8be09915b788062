// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor.
#include "sim/exec/instructions/async/copy_engine.h"
#include "sim/exec/instructions/async/modifiers.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;
using std::uint64_t;

constexpr std::uint32_t tile_alignment = 128;

struct TensorForm {
  BoxRequest request;  // with no coordinates yet
  AddressSpace tile_space = AddressSpace::shared;
  bool multicast = false;
  AtomicOperation reduction = AtomicOperation::add;
};
// Every form has them all; those that it does not use are 0. An im2col load's offsets follow the
// coordinates.
enum TensorOperand : std::uint8_t { map_address, tile, barrier, mask, policy, coordinates };

// The engine keeps maps in a cache of its own, so reading one is no event.
TensorMap read_map(const Origin& origin, uint64_t address) {
  if (in_window(local_window, address) || in_window(shared_window, address)) {
    origin.stop(FaultKind::invalid_launch,
                "a tensor map must be in global or constant memory, or be a const "
                "__grid_constant__ parameter; this one is in local or shared memory",
                Trap::illegal_address);
  }
  const Target target = origin.resolve(AddressSpace::generic, events::AccessKind::load, address,
                                       tensor_map_bytes, tensor_map_alignment);
  if (target.host == nullptr) throw Trapped{Trap::illegal_address};
  const TensorMap map = decode_tensor_map(EncodedTensorMap(target.host, tensor_map_bytes));
  if (const auto rule = broken_rule(map)) {
    origin.stop(FaultKind::invalid_launch, "the tensor map is invalid: " + *rule,
                Trap::illegal_instruction);
  }
  return map;
}

BoxRequest request_of(const Step& step, unsigned lane) {
  BoxRequest request = step.details<TensorForm>().request;
  unsigned operand = coordinates;
  for (unsigned i = 0; i < request.rank; ++i) {
    request.coordinates[i] = step.get<std::int32_t>(operand++, lane);
  }
  for (unsigned i = 0; request.im2col && !request.stores && i + 2 < request.rank; ++i) {
    request.filter_offsets[i] = step.get<std::uint16_t>(operand++, lane);
  }
  return request;
}

// Calls issue(copy, map, lane) for each lane.
template <class Issue>
void for_each_copy(const Step& step, Issue issue) {
  for_each_lane(step.lanes, [&](unsigned lane) {
    const Origin origin(step, lane_bit(lane));
    const TensorMap map = read_map(origin, step.get<uint64_t>(map_address, lane));
    const BoxRequest request = request_of(step, lane);
    if (const auto rule = broken_rule(map, request)) {
      origin.stop(FaultKind::invalid_instruction, "the tensor copy is invalid: " + *rule,
                  Trap::illegal_instruction);
    }
    if (const auto rule = broken_alignment(map, request)) {
      origin.stop(FaultKind::misaligned, "the tensor copy's box is misaligned: " + *rule,
                  Trap::illegal_instruction);
    }
    issue(BoxCopy{origin, box_at(map, request), step.get<uint64_t>(policy, lane),
                  step.details<TensorForm>().tile_space, step.get<uint64_t>(tile, lane),
                  tile_alignment},
          map, lane);
  });
}

void load(const Step& step) {
  const bool multicast = step.details<TensorForm>().multicast;
  for_each_copy(step, [&](BoxCopy copy, const TensorMap&, unsigned lane) {
    issue_load(std::move(copy), step.get<uint64_t>(barrier, lane),
               multicast ? std::optional(step.get<std::uint16_t>(mask, lane)) : std::nullopt);
  });
}

template <void (*Issue)(BoxCopy)>
void issue_each(const Step& step) {
  for_each_copy({step.op, step.warp, step.registers, distinct_lanes(step)},
                [](BoxCopy copy, const TensorMap&, unsigned) { Issue(std::move(copy)); });
}

Outcome reduce(const Step& step) {
  if (!step.warp.committing) return Outcome::commit_later;
  for_each_copy(step, [&](BoxCopy copy, const TensorMap& map, unsigned) {
    const auto combine = reduction_of(step.details<TensorForm>().reduction, map.type);
    if (!combine) {
      copy.origin.stop(FaultKind::invalid_instruction,
                       "this reduction does not exist for the element type of its tensor map",
                       Trap::illegal_instruction);
    }
    issue_reduction(std::move(copy), *combine);
  });
  return Outcome::done;
}

// Gathers an instruction's operands in the order of TensorOperand.
class TensorDecoder {
 public:
  TensorDecoder(Decoder& decoder, bool stores)
      : d(decoder), operands(decoder), reads(coordinates, d.constant(Storage::doubleword, 0)) {
    const auto rank =
        d.take_choice<unsigned>({{"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}});
    const bool im2col = !d.take("tile") && d.take(stores ? "im2col_no_offs" : "im2col");
    if (!rank || (im2col && *rank < 3)) Decoder::unsupported("its number of dimensions is wrong");
    form.request = {.rank = *rank, .im2col = im2col, .stores = stores};
  }

  // [map, {coordinates}]
  void take_box() {
    ptx::Operand operand = operands.next();
    if (operand.elements.size() != 2) Decoder::unsupported("it needs a map and coordinates");
    append(operand.elements[1], Type::s32, form.request.rank);
    operand.elements.pop_back();
    reads[map_address] = d.address_value(operand, AddressSpace::generic);
  }
  void take_filter_offsets() {
    if (form.request.im2col) append(operands.next(), Type::u16, form.request.rank - 2);
  }
  void emit(Handler run) {
    reads[policy] = operands.finish_with_policy();
    d.emit(run, {}, reads).attach(form);
  }

  Decoder& d;
  OperandCursor operands;
  TensorForm form;
  std::vector<Value> reads;

 private:
  void append(const ptx::Operand& vector, Type type, unsigned count) {
    for (const Value value : d.read_vector(vector, type, count)) reads.push_back(value);
  }
};

void decode_load(Decoder& d, AddressSpace space) {
  TensorDecoder tensor(d, false);
  take_required(d, "global");
  take_required(d, completes_on_barrier);
  tensor.form.tile_space = space;
  tensor.form.multicast = d.take("multicast::cluster");
  tensor.reads[tile] = tensor.operands.address(space);
  tensor.take_box();
  tensor.reads[barrier] = tensor.operands.address(space);
  tensor.take_filter_offsets();
  tensor.reads[mask] = tensor.operands.value_if(tensor.form.multicast, Type::b16);
  tensor.emit(handler<load>);
}

void decode_store(Decoder& d, std::optional<AtomicOperation> reduction) {
  TensorDecoder tensor(d, true);
  take_required(d, "shared::cta");
  take_required(d, "bulk_group");
  tensor.form.reduction = reduction.value_or(AtomicOperation::add);
  tensor.take_box();
  tensor.reads[tile] = tensor.operands.address(AddressSpace::shared);
  tensor.emit(reduction ? handler<reduce> : handler<issue_each<issue_store>>);
}

void decode_copy(Decoder& d) {
  const AddressSpace target = d.take_space();
  if (target == AddressSpace::global) return decode_store(d, std::nullopt);
  if (target != AddressSpace::shared && target != AddressSpace::cluster_shared) {
    Decoder::unsupported("it must go to global or shared memory");
  }
  decode_load(d, target);
}

void decode_reduction(Decoder& d) {
  take_required(d, "global");
  decode_store(d, take_atomic_operation(d));
}

void decode_prefetch(Decoder& d) {
  TensorDecoder tensor(d, false);
  take_required(d, "L2");
  take_required(d, "global");
  tensor.take_box();
  tensor.take_filter_offsets();
  tensor.emit(handler<issue_each<issue_prefetch>>);
}

constexpr InstructionRow rows[] = {
    {"cp.async.bulk.tensor", decode_copy, "Tiled and im2col"},
    {"cp.reduce.async.bulk.tensor", decode_reduction, "Completes at issue"},
    {"cp.async.bulk.prefetch.tensor", decode_prefetch},
};

}  // namespace

InstructionFamily tensor_copy_instructions() { return {"Tensor copies", rows}; }

}  // namespace tilecheck::exec
