// mov: copies, packing and unpacking, and the clocks.
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/packing.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/cluster.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;
using Kind = ptx::Operand::Kind;

// The immediate says how far to shift the clock down.
void read_clock(const Step& step) {
  const std::uint64_t time = step.warp.block->cluster.read_clock() >> step.op.immediate;
  for_each_lane(step.lanes, [&](unsigned lane) { step.set(0, lane, time); });
}

// Nanoseconds are counted as two cycles each.
std::optional<std::int64_t> shift_of_clock(const ptx::Operand& operand) {
  constexpr std::pair<std::string_view, std::int64_t> clocks[] = {
      {"%clock", 0},       {"%clock64", 0},        {"%clock_hi", 32},
      {"%globaltimer", 1}, {"%globaltimer_lo", 1}, {"%globaltimer_hi", 33}};
  for (const auto& [name, shift] : clocks) {
    if (operand.kind == Kind::special && operand.name == name) return shift;
  }
  return std::nullopt;
}

Type field_type(Type whole, std::size_t fields) {
  if (fields == 2 || fields == 4) {
    for (const Type type : {Type::b8, Type::b16, Type::b32, Type::b64}) {
      if (ptx::bits_of(type) * fields == ptx::bits_of(whole)) return type;
    }
  }
  Decoder::unsupported("the vector's elements do not fill the type");
}

// One register, or the two halves of a .b128.
std::vector<Value> parts_of(Decoder& decoder, std::size_t operand, Type type) {
  if (type == Type::b128) {
    const auto [low, high] = decoder.halves(decoder.operand(operand));
    return {low, high};
  }
  return {operand == 0 ? decoder.write(operand, type) : decoder.read(operand, type)};
}

void decode_packing(Decoder& decoder, Type type, std::size_t vector_operand) {
  const ptx::Operand& vector = decoder.operand(vector_operand);
  const std::size_t count = vector.elements.size();
  const Type field = field_type(type, count);
  const bool unpacks = vector_operand == 0;
  const std::vector<Value> fields = unpacks ? decoder.write_vector(vector, field, count)
                                            : decoder.read_vector(vector, field, count);
  const std::vector<Value> parts = parts_of(decoder, 1 - vector_operand, type);
  const std::size_t per_part = count / parts.size();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto own = std::span(fields).subspan(i * per_part, per_part);
    if (unpacks) {
      split_into_fields(decoder, own, ptx::bits_of(field), parts[i]);
    } else {
      decoder.emit_copy(parts[i], join_fields(decoder, own, ptx::bits_of(field)));
    }
  }
}

// %tid and its like are vectors too, whose fourth element is zero.
std::vector<Value> read_special_vector(Decoder& decoder, ptx::Operand operand, Type type) {
  const std::string name = operand.name;
  std::vector<Value> values;
  for (const char* axis : {".x", ".y", ".z"}) {
    operand.name = name + axis;
    values.push_back(decoder.read(operand, type));
  }
  values.push_back(decoder.constant(Decoder::storage_of(type), 0));
  return values;
}

// Through temporaries, since the two vectors may share registers.
void copy_vector(Decoder& decoder, Type type, unsigned count) {
  const ptx::Operand& from = decoder.operand(1);
  std::vector<Value> sources = from.kind == Kind::special && count == 4
                                   ? read_special_vector(decoder, from, type)
                                   : decoder.read_vector(from, type, count);
  for (Value& source : sources) {
    const Value saved = decoder.temporary(Decoder::storage_of(type));
    decoder.emit_copy(saved, std::exchange(source, saved));
  }
  const std::vector<Value> destinations = decoder.write_vector(decoder.operand(0), type, count);
  for (unsigned i = 0; i < count; ++i) decoder.emit_copy(destinations[i], sources[i]);
}

void decode_move(Decoder& decoder) {
  const unsigned count = decoder.take_vector_length();
  const Type type = decoder.take_type();
  decoder.expect_operands(2);
  if (count > 1) return copy_vector(decoder, type, count);
  for (const std::size_t operand : {0, 1}) {
    if (decoder.operand(operand).elements.size() > 1) return decode_packing(decoder, type, operand);
  }
  const std::vector<Value> destinations = parts_of(decoder, 0, type);
  if (const auto shift = shift_of_clock(decoder.operand(1))) {
    const Value time = decoder.temporary(Storage::doubleword);
    decoder.emit(handler<read_clock>, {time}, {}).with_immediate(*shift);
    return decoder.emit_copy(destinations[0], decoder.resized(time, Decoder::storage_of(type)));
  }
  const std::vector<Value> sources = parts_of(decoder, 1, type);
  for (std::size_t i = 0; i < sources.size(); ++i) decoder.emit_copy(destinations[i], sources[i]);
}

constexpr InstructionRow rows[] = {
    {"mov", decode_move,
     "the clocks count simulated instructions, and %smid and %warpid are not a GPU's; "
     "%pm0 to %pm7 and most %envreg registers are unsupported"},
};

}  // namespace

InstructionFamily move_instructions() { return {"Moves", rows}; }

}  // namespace tilecheck::exec
