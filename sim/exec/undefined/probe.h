// Finds out which bits of a result are undefined by trying the op's own handler, with each
// operand's undefined bits all clear and all set. That is exact for logic, for whatever moves bits
// about, and for functions that only rise or only fall with each operand.
#pragma once

#include "sim/exec/undefined/rule.h"

namespace tilecheck::exec::undefined {

// A Rule::variant. Operands after the data steer the op, and spoil the whole result.
enum class Probe : std::uint8_t {
  moves,  // a result made of whole bytes of the operands is a copy
  logic,
  sum,  // the operands' undefined bits, and as far as their carries may reach
  monotone,
  signed_monotone,  // of operands of the rule's width
};

inline constexpr unsigned most_probed_results = 2;
inline constexpr unsigned most_probed_data = 3;

// The op has no operands but its inline ones.
void probe(const Step& step, const Rule& rule);

}  // namespace tilecheck::exec::undefined
