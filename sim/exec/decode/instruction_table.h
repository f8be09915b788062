// The table of every instruction that the executor models.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sim/ptx/module.h"

namespace tilecheck::exec {

class Decoder;

enum class Fidelity : std::uint8_t {
  exact,        // the H100's bits
  unsupported,  // known, and refused with `note` as the reason
};

struct InstructionRow {
  // An opcode and the modifiers that an instruction must have, in any order: "cp.async.bulk".
  // The matching row with the most modifiers wins. They are taken already when `decode` is called,
  // except for types and state spaces.
  std::string_view pattern;
  void (*decode)(Decoder&) = nullptr;
  std::string_view note = {};  // for the manual: limits, or what is left out
  Fidelity fidelity = Fidelity::exact;
};

struct InstructionFamily {
  std::string_view title;
  std::span<const InstructionRow> rows;
};

std::span<const InstructionFamily> instruction_families();

// Decodes the decoder's instruction by its row. Throws UnsupportedInstruction.
void decode_by_table(Decoder& decoder);

}  // namespace tilecheck::exec
