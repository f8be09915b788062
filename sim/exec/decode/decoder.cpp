#include "sim/exec/decode/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

using Kind = ptx::Operand::Kind;

void stop_on_wrong_target(const Step& step) {
  trap(step.warp, step.op.site, step.lanes, FaultKind::invalid_launch, step.details<std::string>(),
       Trap::illegal_instruction);
}

// A literal has the format of the type that it is used as; a bit type takes its bits as they are.
std::uint64_t literal_bits(const ptx::Operand& operand, ptx::Type type) {
  const auto bits = static_cast<std::uint64_t>(operand.value);
  if (type == ptx::Type::f64) {
    if (operand.kind == Kind::float64) return bits;
    if (operand.kind == Kind::float32) {
      return std::bit_cast<std::uint64_t>(
          static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits))));
    }
  }
  if (operand.kind == Kind::float64 && ptx::bits_of(type) <= 32) {
    if (ptx::bits_of(type) != 32) Decoder::unsupported("a floating-point literal of this type");
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  }
  return bits;
}

}  // namespace

Decoder::Decoder(RoutineBuilder& routine, const ptx::Instruction& instruction, SiteId site)
    : routine_(routine),
      instruction_(instruction),
      site_(site),
      taken_(instruction.modifiers.size()) {}

const ptx::Module& Decoder::module() const { return routine_.kernel.module().syntax(); }

void Decoder::unsupported(const std::string& reason) { throw UnsupportedInstruction(reason); }

template <class Test>
std::optional<std::string_view> Decoder::take_first(Test matches) {
  for (std::size_t index = 0; index < taken_.size(); ++index) {
    if (taken_[index] || !matches(instruction_.modifiers[index])) continue;
    taken_[index] = true;
    return instruction_.modifiers[index];
  }
  return std::nullopt;
}

bool Decoder::has(std::string_view modifier) const {
  for (std::size_t index = 0; index < taken_.size(); ++index) {
    if (!taken_[index] && instruction_.modifiers[index] == modifier) return true;
  }
  return false;
}

bool Decoder::take(std::string_view modifier) {
  return take_first([&](std::string_view other) { return other == modifier; }).has_value();
}

std::optional<std::string_view> Decoder::take_prefixed(std::string_view prefix) {
  return take_first([&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

ptx::Type Decoder::take_type() {
  const auto name =
      take_first([](std::string_view modifier) { return ptx::type_named(modifier).has_value(); });
  if (!name) unsupported("a type is missing or unknown");
  return *ptx::type_named(*name);
}

std::optional<AddressSpace> Decoder::space_named(std::string_view modifier) {
  if (modifier == "global") return AddressSpace::global;
  if (modifier == "const") return AddressSpace::constant;
  if (modifier == "shared" || modifier == "shared::cta") return AddressSpace::shared;
  if (modifier == "shared::cluster") return AddressSpace::cluster_shared;
  if (modifier == "local") return AddressSpace::local;
  return std::nullopt;
}

AddressSpace Decoder::take_space() {
  const auto name =
      take_first([](std::string_view modifier) { return space_named(modifier).has_value(); });
  return name ? *space_named(*name) : AddressSpace::generic;
}

unsigned Decoder::take_vector_length() {
  return take_choice<unsigned>({{"v2", 2}, {"v4", 4}, {"v8", 8}}).value_or(1);
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) unsupported("an operand is missing");
  return instruction_.operands[index];
}

void Decoder::expect_operands(std::size_t count) const {
  if (operand_count() != count) {
    unsupported(fmt::format("it has {} operands, not {}", operand_count(), count));
  }
}

bool Decoder::is_predicate(const ptx::Operand& operand) const {
  return operand.kind == Kind::reg &&
         routine_.body.registers[operand.index].type == ptx::Type::pred;
}

std::int64_t Decoder::integer(const ptx::Operand& operand) {
  if (operand.kind != Kind::integer) unsupported("an operand must be an integer literal");
  return operand.value;
}

std::span<const ptx::Operand> Decoder::elements(const ptx::Operand& operand) {
  if (operand.kind == Kind::vector || operand.kind == Kind::pair) return operand.elements;
  return {&operand, 1};
}

Storage Decoder::storage_of(ptx::Type type) {
  if (type == ptx::Type::pred) return Storage::predicate;
  return ptx::bits_of(type) > 32 ? Storage::doubleword : Storage::word;
}

Storage Decoder::storage_of(Value value) const { return routine_.values[value].storage; }

Value Decoder::constant(Storage storage, std::uint64_t bits) {
  if (storage == Storage::word) bits = static_cast<std::uint32_t>(bits);
  return routine_.values.intern({storage, ValueOrigin::literal, bits});
}

Value Decoder::temporary(Storage storage) {
  return routine_.values.add({storage, ValueOrigin::temporary});
}

Value Decoder::carry() { return routine_.carry(); }

Value Decoder::compute(Handler run, Storage storage, const std::vector<Value>& reads) {
  const Value result = temporary(storage);
  emit_pure(run, {result}, reads);
  return result;
}

Value Decoder::resized(Value value, Storage storage) {
  const Storage held = storage_of(value);
  if (held == storage) return value;
  if (held == Storage::predicate || storage == Storage::predicate) {
    unsupported("an operand has the wrong type");
  }
  return compute(storage == Storage::word ? basic_ops::truncate() : basic_ops::extend(false),
                 storage, {value});
}

Value Decoder::sum(Address address) {
  if (address.offset == 0) return address.base;
  const Storage storage = storage_of(address.base);
  return compute(basic_ops::add(storage), storage,
                 {address.base, constant(storage, static_cast<std::uint64_t>(address.offset))});
}

Value Decoder::read(const ptx::Operand& operand, ptx::Type type) {
  const Storage storage = storage_of(type);
  Value value;
  switch (operand.kind) {
    case Kind::reg:
      value = routine_.register_value(operand.index);
      if (operand.value != 0) value = sum({value, operand.value});
      break;
    case Kind::special:
      value = routine_.special(operand.name);
      break;
    case Kind::integer:
    case Kind::float32:
    case Kind::float64:
      value = constant(storage, literal_bits(operand, type));
      break;
    case Kind::module_variable:
      if (storage == Storage::word && routine_.variable(operand).space == ptx::Space::constant) {
        unsupported("the address of a constant variable needs 64 bits here");
      }
      [[fallthrough]];
    case Kind::function_variable:
    case Kind::function:
      value = sum(routine_.address_of(operand));
      break;
    case Kind::vector:
      if (operand.elements.size() == 1) return read(operand.elements[0], type);
      [[fallthrough]];
    default:
      unsupported("an operand of this kind cannot be read");
  }
  value = resized(value, storage);
  if (!operand.negated) return value;
  if (storage != Storage::predicate) unsupported("only a predicate can be negated here");
  return compute(basic_ops::negate_predicate(), storage, {value});
}

Value Decoder::write(const ptx::Operand& operand, ptx::Type type) {
  const Storage storage = storage_of(type);
  if (operand.kind == Kind::sink) return temporary(storage);
  if (operand.kind == Kind::vector && operand.elements.size() == 1) {
    return write(operand.elements[0], type);
  }
  if (operand.kind != Kind::reg) unsupported("a destination must be a register");
  const Value destination = routine_.register_value(operand.index);
  const Storage held = storage_of(destination);
  if (held != storage && (held != Storage::doubleword || storage != Storage::word)) {
    unsupported("a destination has the wrong type");
  }
  // The instruction's later ops still need its guard as it was.
  const bool is_guard = instruction_.guard && instruction_.guard->reg == operand.index;
  if (held == storage && !is_guard) return destination;
  const Value staged = temporary(storage);
  staged_writes_.insert(is_guard ? staged_writes_.end() : staged_writes_.begin(),
                        {destination, staged, ptx::is_signed(type)});
  return staged;
}

std::span<const ptx::Operand> Decoder::elements(const ptx::Operand& operand, std::size_t count) {
  const std::span<const ptx::Operand> found = elements(operand);
  if (found.size() != count) {
    unsupported(fmt::format("a vector has {} elements, not {}", found.size(), count));
  }
  return found;
}

std::vector<Value> Decoder::read_vector(const ptx::Operand& operand, ptx::Type type,
                                        std::size_t count) {
  std::vector<Value> values;
  for (const ptx::Operand& element : elements(operand, count))
    values.push_back(read(element, type));
  return values;
}

std::vector<Value> Decoder::write_vector(const ptx::Operand& operand, ptx::Type type,
                                         std::size_t count) {
  std::vector<Value> values;
  for (const ptx::Operand& element : elements(operand, count))
    values.push_back(write(element, type));
  return values;
}

std::array<Value, 2> Decoder::halves(const ptx::Operand& operand) {
  if (operand.kind == Kind::sink) {
    return {temporary(Storage::doubleword), temporary(Storage::doubleword)};
  }
  if (operand.kind != Kind::reg || routine_.body.registers[operand.index].type != ptx::Type::b128) {
    unsupported("an operand must be a .b128 register");
  }
  const Value low = routine_.register_value(operand.index);
  return {low, Value{low.id + 1}};
}

Address Decoder::address(const ptx::Operand& operand, AddressSpace space) {
  if (operand.kind != Kind::address) unsupported("an operand must be an address");
  const Storage storage = is_narrow(space) ? Storage::word : Storage::doubleword;
  const ptx::Operand& base = operand.elements[0];
  if (base.kind != Kind::module_variable && base.kind != Kind::function_variable) {
    return {read(base, is_narrow(space) ? ptx::Type::u32 : ptx::Type::u64), operand.value};
  }
  const Address symbol = routine_.address_of(base);
  std::int64_t offset = symbol.offset + operand.value;
  if (space == AddressSpace::generic && storage_of(symbol.base) == Storage::word) {
    offset += static_cast<std::int64_t>(
        routine_.variable(base).space == ptx::Space::shared ? shared_window : local_window);
  }
  return {resized(symbol.base, storage), offset};
}

Value Decoder::address_value(const ptx::Operand& operand, AddressSpace space) {
  return resized(sum(address(operand, space)), Storage::doubleword);
}

Draft& Decoder::emit(Handler run, std::vector<Value> writes, const std::vector<Value>& reads) {
  Draft& draft = routine_.drafts.emplace_back();
  draft.run = run;
  draft.writes = static_cast<std::uint32_t>(writes.size());
  draft.operands = std::move(writes);
  draft.operands.insert(draft.operands.end(), reads.begin(), reads.end());
  draft.site = site_;
  if (instruction_.guard) {
    draft.guard = routine_.register_value(instruction_.guard->reg);
    draft.guard_negated = instruction_.guard->negated;
  }
  return draft;
}

Draft& Decoder::emit_pure(Handler run, std::vector<Value> writes, const std::vector<Value>& reads) {
  const bool only_temporaries = std::ranges::all_of(
      writes, [&](Value value) { return routine_.values[value].origin == ValueOrigin::temporary; });
  Draft& draft = emit(run, std::move(writes), reads);
  draft.kind = Draft::Kind::pure;
  if (only_temporaries) draft.guard.reset();
  return draft;
}

void Decoder::emit_copy(Value destination, Value source) {
  emit_pure(basic_ops::copy(storage_of(destination)), {destination}, {source}).kind =
      Draft::Kind::copy;
}

Draft& Decoder::emit_operation(Handler run, std::initializer_list<ptx::Type> types) {
  expect_operands(types.size());
  std::vector<Value> reads;
  for (std::size_t index = 1; index < types.size(); ++index) {
    reads.push_back(read(index, types.begin()[index]));
  }
  return emit_pure(run, {write(0, *types.begin())}, reads);
}

void Decoder::require_convergence() { emit(basic_ops::wait_for_convergence(), {}, {}); }

void Decoder::require_architecture_specific_target() {
  if (module().sm == 90 && module().architecture_specific) return;
  emit(handler<stop_on_wrong_target>, {}, {})
      .attach(fmt::format("{} needs the target sm_90a, but this PTX is for sm_{}{}; compile with "
                          "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]",
                          instruction_.opcode, module().sm,
                          module().architecture_specific ? "a" : ""));
}

void Decoder::finish() {
  if (const auto left = take_prefixed("")) unsupported(fmt::format("its modifier .{}", *left));
  for (const StagedWrite& staged : staged_writes_) {
    if (storage_of(staged.destination) == storage_of(staged.source)) {
      emit_copy(staged.destination, staged.source);
    } else {
      emit_pure(basic_ops::extend(staged.is_signed), {staged.destination}, {staged.source});
    }
  }
}

}  // namespace tilecheck::exec
