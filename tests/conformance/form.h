// A form is a few PTX instructions whose operands are single letters. README.md in this folder
// describes the tables that list them.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "tests/conformance/value_type.h"

namespace tilecheck::conformance {

struct Operand {
  char letter = 0;
  const ValueType* type = nullptr;
};

struct Form {
  std::string name;  // as the table has it, once expanded
  std::string code;  // PTX, in which operand a is the register %a
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Operand> scratch;
};

// Throws std::runtime_error, naming the line, if the table is malformed.
std::vector<Form> read_forms(std::istream& table);

}  // namespace tilecheck::conformance
