// ld, ldu and st, in every state space.
#include <algorithm>

#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/access_mode.h"
#include "sim/exec/instructions/addresses.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/packing.h"
#include "sim/exec/instructions/transfer.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;

struct Form {
  ptx::Type type;
  unsigned count;
  unsigned element_bits;
  AccessRequest request;

  // Bytes and halfwords are moved packed in words.
  [[nodiscard]] unsigned elements_per_register() const {
    return std::clamp(32 / element_bits, 1U, count);
  }
};

bool take_param(Decoder& decoder) {
  return decoder.take("param") || decoder.take("param::entry") || decoder.take("param::func");
}

const ptx::Operand& base_of(const ptx::Operand& address) {
  if (address.kind != ptx::Operand::Kind::address)
    Decoder::unsupported("an operand must be an address");
  return address.elements[0];
}

// A kernel's parameters are constant memory. A function's, and a call's, are in the stack frame.
AddressSpace space_of_param(Decoder& decoder, const ptx::Operand& base) {
  const RoutineBuilder& routine = decoder.routine();
  const bool is_pointer = base.kind == ptx::Operand::Kind::reg;
  return (is_pointer ? routine.body.is_kernel : routine.launch_parameter(base).has_value())
             ? AddressSpace::constant
             : AddressSpace::local;
}

Form take_form(Decoder& decoder, AccessKind kind, const ptx::Operand& address) {
  const AddressSpace space =
      take_param(decoder) ? space_of_param(decoder, base_of(address)) : decoder.take_space();
  const unsigned count = decoder.take_vector_length();
  const ptx::Type type = decoder.take_type();
  const unsigned bits = ptx::bits_of(type);
  if (bits < 8) Decoder::unsupported("memory does not hold this type");
  const std::uint32_t bytes = bits / 8 * count;
  events::AccessMode mode = take_access_mode(decoder, kind, 2);
  mode.element_bytes = bits / 8;
  return {type, count, bits, {decoder.site(), space, mode, bytes, bytes}};
}

// A kernel's parameters, where the offset is known, are constants of the launch.
bool read_launch_parameter(Decoder& decoder, const Form& form, std::span<const Value> registers) {
  const ptx::Operand& address = decoder.operand(1);
  const ptx::Operand& base = base_of(address);
  RoutineBuilder& routine = decoder.routine();
  const std::optional<std::uint32_t> start = routine.launch_parameter(base);
  if (!start) return false;
  std::int64_t offset = *start + base.value + address.value;
  if (offset < 0 || offset + form.request.bytes > routine.kernel.parameter_bytes()) {
    Decoder::unsupported("it reads outside the kernel's parameters");
  }
  const std::size_t bytes = form.request.bytes / registers.size();
  for (const Value destination : registers) {
    decoder.emit_copy(
        destination, routine.values.intern({decoder.storage_of(destination), ValueOrigin::parameter,
                                            offset * 16 + bytes}));
    offset += static_cast<std::int64_t>(bytes);
  }
  return true;
}

Address address_to_load(Decoder& decoder, AddressSpace space, bool is_parameter) {
  const ptx::Operand& address = decoder.operand(1);
  if (!is_parameter || space != AddressSpace::constant) return decoder.address(address, space);
  return {parameter_address(decoder, base_of(address)), address.value};
}

void decode_load(Decoder& decoder) {
  const bool is_parameter = decoder.has("param") || decoder.has("param::entry");
  const Form form = take_form(decoder, AccessKind::load, decoder.operand(1));
  const auto load = [&](std::span<const Value> registers) {
    if (read_launch_parameter(decoder, form, registers)) return;
    emit_transfer(decoder, form.request, address_to_load(decoder, form.request.space, is_parameter),
                  registers);
  };
  if (form.type == ptx::Type::b128) return load(decoder.halves(decoder.operand(0)));

  const std::vector<Value> elements =
      decoder.write_vector(decoder.operand(0), form.type, form.count);
  const unsigned packed = form.elements_per_register();
  const bool is_signed = ptx::is_signed(form.type);
  if (form.element_bits >= 32 || (packed == 1 && !is_signed)) return load(elements);

  std::vector<Value> words(form.count / packed);
  for (Value& word : words) word = decoder.temporary(Storage::word);
  load(words);
  for (unsigned i = 0; i < form.count; ++i) {
    emit_field(decoder, elements[i], words[i / packed], form.element_bits, i % packed, is_signed);
  }
}

void decode_store(Decoder& decoder) {
  const Form form = take_form(decoder, AccessKind::store, decoder.operand(0));
  const Address address = decoder.address(decoder.operand(0), form.request.space);
  if (form.type == ptx::Type::b128) {
    return emit_transfer(decoder, form.request, address, decoder.halves(decoder.operand(1)));
  }
  const std::vector<Value> elements =
      decoder.read_vector(decoder.operand(1), form.type, form.count);
  const unsigned packed = form.elements_per_register();
  std::vector<Value> registers;
  for (unsigned i = 0; i < form.count; i += packed) {
    registers.push_back(
        join_fields(decoder, std::span(elements).subspan(i, packed), form.element_bits));
  }
  emit_transfer(decoder, form.request, address, registers);
}

constexpr InstructionRow rows[] = {
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
};

}  // namespace

InstructionFamily load_store_instructions() { return {"Loads and stores", rows}; }

}  // namespace tilecheck::exec
