// What one op does to shadows.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/exec/decode/value_table.h"
#include "sim/exec/ops/step.h"
#include "sim/exec/undefined/block_shadow.h"
#include "sim/ptx/types.h"

namespace tilecheck::exec::undefined {

// The memory that an op reads or writes, for each of its lanes. Its immediate is an offset.
struct Footprint {
  AddressSpace space = AddressSpace::generic;
  std::uint8_t bytes = 0;  // 0 if it has none
  std::uint8_t address_operand = 0;
  bool is_strong = false;      // in global memory, it runs between rounds
  LaneMask lanes = all_lanes;  // that give an address
};

struct Rule {
  enum class Kind : std::uint8_t {
    in_registers,  // has nothing to do while the op's registers are defined
    reads_memory,  // nor has this, if its footprint is defined too
    writes_memory,
    collective,
  };
  // Runs just before the op, with the lanes that will run it.
  using Apply = void (*)(const Step&, const Rule&);

  Apply apply = nullptr;
  Kind kind = Kind::in_registers;
  // An undefined guard makes the results undefined. For any other op it is a use.
  bool is_harmless = false;
  std::uint8_t variant = 0;  // whatever `apply` likes
  // The first so many of the operands that are read are data; what the others are is up to `apply`.
  std::uint8_t data_operands = 0xFF;
  std::uint8_t width = 64;  // of data, in bits
  std::uint8_t result_width = 64;
  Footprint footprint{};
};

// An instruction's opcode and modifiers.
class Spelling {
 public:
  explicit Spelling(std::string_view instruction);

  // Whether it starts with one of these, such as "ld" or "cp.async".
  [[nodiscard]] bool is(std::initializer_list<std::string_view> prefixes) const;
  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] AddressSpace space() const;
  [[nodiscard]] unsigned vector_length() const;
  // The result's type and the operands', which are the same for most. Without any, .b64.
  [[nodiscard]] ptx::Type first_type() const { return types_.front(); }
  [[nodiscard]] ptx::Type last_type() const { return types_.back(); }

 private:
  std::string_view text_;
  std::vector<std::string_view> modifiers_;
  std::vector<ptx::Type> types_;
};

// One of the ops that an instruction was decoded into.
struct Subject {
  const Draft& draft;
  const Spelling& spelling;
  const ValueTable& values;
  unsigned stage = 0;  // how many of the instruction's own computations came before it

  [[nodiscard]] Storage storage_of(unsigned operand) const {
    return values[draft.operands[operand]].storage;
  }
};

// Each has no `apply` unless the op is of its sort.
Rule rule_for_computation(const Subject& subject);
Rule rule_for_memory(const Subject& subject);
Rule rule_for_collective(const Subject& subject);
Rule rule_for_matrix(const Subject& subject);
// For any other effect: every operand is a use, and the results are defined.
Rule rule_for_effect(const Subject& subject);

// Runs a pure op, out of its place in the program.
void run_alone(const Op& op, Warp& warp, std::byte* registers, LaneMask active);
// Follows a collective, and gives its lanes the shadows of their results.
const Op* take_answers(const Op* op, Warp& warp, std::byte* registers, LaneMask active);

// For rules to use.

inline unsigned operand_count(const Step& step) { return step.op.info->slots.size(); }
inline std::uint64_t bits_in(Storage storage) {
  return low_bits(storage == Storage::predicate ? 1 : 8 * bytes_of(storage) / warp_size);
}
inline const LaneShadows& shadows_of(const Step& step, unsigned operand) {
  return shadow_of(step.warp).registers[step.slot(operand)];
}
// For the step's lanes.
template <class Shadows>
void write_shadows(const Step& step, unsigned operand, const Shadows& shadows) {
  shadow_of(step.warp).registers.write(step.slot(operand), step.whole() ? all_lanes : step.lanes,
                                       shadows);
}
// Reports the lanes in which the register is undefined. It then counts as defined there, so that
// one fault is one finding.
void check_use(const Step& step, Slot slot, Storage storage, Use use, LaneMask lanes);
inline void check_operand(const Step& step, unsigned operand, Use use, LaneMask lanes = all_lanes) {
  check_use(step, step.slot(operand), step.op.info->storage[operand], use, step.lanes & lanes);
}

}  // namespace tilecheck::exec::undefined
