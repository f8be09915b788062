// What an instruction's decode function works with: its modifiers, its operands, and a place to
// emit ops.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/exec/decode/draft.h"
#include "sim/exec/spaces/address_space.h"
#include "sim/ptx/module.h"

namespace tilecheck::exec {

class RoutineBuilder;

class UnsupportedInstruction : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `base` is a word in a narrow space, and a doubleword otherwise.
struct Address {
  Value base;
  std::int64_t offset = 0;
};

// Decodes one instruction into any number of ops, each of which gets the instruction's guard.
// If a modifier is left untaken, or anything here throws UnsupportedInstruction, the instruction
// becomes one op that stops the launch when a lane reaches it.
class Decoder {
 public:
  Decoder(RoutineBuilder& routine, const ptx::Instruction& instruction, SiteId site);

  [[nodiscard]] const ptx::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] SiteId site() const { return site_; }
  [[nodiscard]] const ptx::Module& module() const;
  [[noreturn]] static void unsupported(const std::string& reason);

  // Modifiers, without their dot. Each can be taken once.
  [[nodiscard]] bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  template <class Choice>
  std::optional<Choice> take_choice(
      std::initializer_list<std::pair<std::string_view, Choice>> choices) {
    for (const auto& [modifier, choice] : choices) {
      if (take(modifier)) return choice;
    }
    return std::nullopt;
  }
  // The first untaken modifier that starts with `prefix`, whole: "m16n8k16" for "m16".
  std::optional<std::string_view> take_prefixed(std::string_view prefix);
  // The first untaken type.
  ptx::Type take_type();
  // The first untaken state space other than .param, or generic.
  AddressSpace take_space();
  static std::optional<AddressSpace> space_named(std::string_view modifier);
  // 1, or the N of .vN.
  unsigned take_vector_length();

  [[nodiscard]] std::size_t operand_count() const { return instruction_.operands.size(); }
  [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
  void expect_operands(std::size_t count) const;
  [[nodiscard]] bool is_predicate(const ptx::Operand& operand) const;
  // An operand that must be a literal.
  [[nodiscard]] static std::int64_t integer(const ptx::Operand& operand);
  // A vector's or pair's elements, or the operand itself.
  [[nodiscard]] static std::span<const ptx::Operand> elements(const ptx::Operand& operand);

  // A register, literal, special register or symbol's address, in the storage of `type`. A wider
  // register is truncated, and !p is negated.
  Value read(const ptx::Operand& operand, ptx::Type type);
  // A register or the sink. A wider register gets the value extended as `type` says.
  Value write(const ptx::Operand& operand, ptx::Type type);
  Value read(std::size_t index, ptx::Type type) { return read(operand(index), type); }
  Value write(std::size_t index, ptx::Type type) { return write(operand(index), type); }
  // `count` elements; a scalar is a vector of one.
  std::vector<Value> read_vector(const ptx::Operand& operand, ptx::Type type, std::size_t count);
  std::vector<Value> write_vector(const ptx::Operand& operand, ptx::Type type, std::size_t count);
  // A .b128 register, as its low and high doublewords.
  std::array<Value, 2> halves(const ptx::Operand& operand);
  Address address(const ptx::Operand& operand, AddressSpace space);
  // The same as one doubleword, with the offset added.
  Value address_value(const ptx::Operand& operand, AddressSpace space);

  // For a predicate, any bits but 0 are true.
  Value constant(Storage storage, std::uint64_t bits);
  Value temporary(Storage storage);
  // The carry flag of add.cc and its like, a word.
  Value carry();
  static Storage storage_of(ptx::Type type);
  [[nodiscard]] Storage storage_of(Value value) const;
  // Truncated, or extended with zeros.
  Value resized(Value value, Storage storage);
  Value sum(Address address);

  // The result lasts until the next emit.
  Draft& emit(Handler run, std::vector<Value> writes, const std::vector<Value>& reads);
  // For an op whose results depend only on the same lane's operands and the op itself. Unless the
  // result is unused, or computed once for the whole launch, it runs like any other.
  Draft& emit_pure(Handler run, std::vector<Value> writes, const std::vector<Value>& reads);
  // The same, into a new temporary.
  Value compute(Handler run, Storage storage, const std::vector<Value>& reads);
  void emit_copy(Value destination, Value source);
  // The usual shape, `op d, a, b...`, given the type of each operand from d on.
  Draft& emit_operation(Handler run, std::initializer_list<ptx::Type> types);

  // For .aligned instructions: the ops that follow run with all of the warp's live lanes.
  void require_convergence();
  // For instructions of sm_90a alone: on another target, reaching this one is a finding.
  void require_architecture_specific_target();

  // For the executor's own control and memory instructions.
  [[nodiscard]] RoutineBuilder& routine() const { return routine_; }
  // Checks that every modifier was taken, and completes writes to wider registers.
  void finish();

 private:
  template <class Test>
  std::optional<std::string_view> take_first(Test matches);
  static std::span<const ptx::Operand> elements(const ptx::Operand& operand, std::size_t count);

  struct StagedWrite {
    Value destination;
    Value source;
    bool is_signed;
  };

  RoutineBuilder& routine_;
  const ptx::Instruction& instruction_;
  SiteId site_;
  std::vector<bool> taken_;
  std::vector<StagedWrite> staged_writes_;
};

}  // namespace tilecheck::exec
