// Conversions between state spaces, and questions about addresses.
#include "sim/exec/instructions/addresses.h"

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/decode/special_registers.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/lanewise.h"
#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;
using std::uint32_t;
using std::uint64_t;

template <uint64_t Window>
uint64_t to_generic(uint32_t address) {
  return Window | address;
}

// Parameters whose address is taken are constant memory.
AddressSpace take_space_or_param(Decoder& decoder) {
  if (decoder.take("param") || decoder.take("param::entry")) return AddressSpace::constant;
  const AddressSpace space = decoder.take_space();
  if (space == AddressSpace::generic) Decoder::unsupported("its state space is missing");
  return space;
}

void decode_convert(Decoder& decoder) {
  const bool from_generic = decoder.take("to");
  const bool is_parameter = decoder.has("param") || decoder.has("param::entry");
  const AddressSpace space = take_space_or_param(decoder);
  const Type type = decoder.take_type();
  decoder.expect_operands(2);
  const Value destination = decoder.write(0, type);
  const Storage storage = Decoder::storage_of(type);
  if (is_parameter && !from_generic && storage == Storage::doubleword) {
    return decoder.emit_copy(destination, parameter_address(decoder, decoder.operand(1)));
  }
  if (!is_narrow(space)) return decoder.emit_copy(destination, decoder.read(1, type));
  const Value offset = decoder.read(1, Type::u32);
  if (from_generic || storage == Storage::word) {
    return decoder.emit_copy(destination, decoder.resized(offset, storage));
  }
  decoder.emit_pure(space == AddressSpace::local ? lanewise<to_generic<local_window>>()
                                                 : lanewise<to_generic<shared_window>>(),
                    {destination}, {offset});
}

bool is_in_space(const Warp& warp, AddressSpace space, uint64_t address, uint32_t shared_start) {
  if (in_window(local_window, address)) return space == AddressSpace::local;
  if (in_window(shared_window, address)) {
    const bool is_own = (static_cast<uint32_t>(address) ^ shared_start) <= shared_offset_mask;
    return space == AddressSpace::cluster_shared || (space == AddressSpace::shared && is_own);
  }
  const Region* region = warp.memory->nearest(address);
  const bool is_constant = region != nullptr && region->kind == RegionKind::constant;
  return space == (is_constant ? AddressSpace::constant : AddressSpace::global);
}

void test_space(const Step& step) {
  LaneMask results = 0;
  for_each_lane(step.lanes, [&](unsigned lane) {
    if (is_in_space(step.warp, static_cast<AddressSpace>(step.op.immediate),
                    step.get<uint64_t>(1, lane), step.get<uint32_t>(2, lane))) {
      results |= lane_bit(lane);
    }
  });
  step.set_predicate(0, results);
}

void decode_space_test(Decoder& decoder) {
  const AddressSpace space = take_space_or_param(decoder);
  decoder.expect_operands(2);
  decoder
      .emit(handler<test_space>, {decoder.write(0, Type::pred)},
            {decoder.read(1, Type::u64), decoder.routine().special(shared_start_register)})
      .with_immediate(static_cast<std::int64_t>(space));
}

template <class Address>
Address in_block(Address address, uint32_t rank) {
  return (address & ~Address{~shared_offset_mask}) | rank << shared_rank_shift;
}

uint32_t rank_of(uint32_t address) { return address >> shared_rank_shift; }

void decode_map(Decoder& decoder) {
  decoder.take("shared::cluster");
  const Type type = decoder.take_type();
  decoder.emit_operation(
      ptx::bits_of(type) == 64 ? per_lane<in_block<uint64_t>>() : per_lane<in_block<uint32_t>>(),
      {type, type, Type::u32});
}

void decode_rank(Decoder& decoder) {
  decoder.take("shared::cluster");
  decoder.take_type();
  decoder.emit_operation(per_lane<rank_of>(), {Type::u32, Type::u32});
}

constexpr InstructionRow rows[] = {
    {"cvta", decode_convert},
    {"isspacep", decode_space_test, ".const and .param are not told apart"},
    {"mapa", decode_map},
    {"getctarank", decode_rank},
};

}  // namespace

// Regions begin at multiples of 2^32, so the low word of an address is its offset.
Value parameter_address(Decoder& decoder, const ptx::Operand& operand) {
  const Value offset = decoder.resized(decoder.read(operand, Type::u32), Storage::doubleword);
  return decoder.compute(basic_ops::add(Storage::doubleword), Storage::doubleword,
                         {decoder.routine().special(parameters_register), offset});
}

InstructionFamily address_instructions() { return {"Addresses", rows}; }

}  // namespace tilecheck::exec
