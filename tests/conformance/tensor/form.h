// One spelling of a matrix instruction, and the kernel that tries it: a block for each trial.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/matrix_values.h"

namespace tilecheck::testing::tensor {

struct Operand {
  Element element = u8;
  unsigned registers = 0;
  unsigned memory_bytes = 0;  // of the trial's memory, which holds A's part and then B's
};

// What a thread finds in %e, %u0 and %u1.
struct Extras {
  std::array<std::uint32_t, 128> each_thread{};
  std::array<std::uint64_t, 2> uniform{};
};

struct Form {
  std::string name;
  // PTX in which $a, $b, $c and $d are lists of registers; $d starts as a copy of $c if it is as
  // long. The trial's memory is at %global. A copy is at %shared, which is %generic too.
  std::string body;
  Operand a{};
  Operand b{};
  Operand c{};
  unsigned result_registers = 0;  // with none, the result is the memory
  unsigned threads = 32;
  unsigned trials = 2;
  unsigned scenarios = scenario_count;  // the trials take turns with this many of them
  std::function<void(unsigned trial, Random&, Extras&)> draw_extras{};

  [[nodiscard]] unsigned register_bytes() const { return c.element.bits == 64 ? 8 : 4; }
  [[nodiscard]] unsigned memory_bytes() const { return a.memory_bytes + b.memory_bytes; }
  // A trial's input is its Extras, then A's, B's and C's registers, each one for all threads.
  [[nodiscard]] unsigned bytes_of(unsigned registers) const {
    return registers * threads * register_bytes();
  }
  [[nodiscard]] unsigned input_bytes() const {
    return sizeof(Extras) + bytes_of(a.registers + b.registers + c.registers);
  }
};

// A module in which kernel "form<i>" takes the addresses of the inputs, memories and results.
std::string module_text(const std::vector<Form>& forms);

// Two of four positions for each group of a sparse A, as `element` allows them.
void draw_metadata(Element element, bool ordered, Random& random, Extras& extras);

std::vector<Form> mma_forms();
std::vector<Form> sparse_mma_forms();
std::vector<Form> wmma_forms();
std::vector<Form> movement_forms();
std::vector<Form> wgmma_forms();
std::vector<Form> sparse_wgmma_forms();

}  // namespace tilecheck::testing::tensor
