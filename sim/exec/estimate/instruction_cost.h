// What ptxas makes of one PTX instruction, taken alone, for Hopper.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/events/code.h"

namespace tilecheck::exec::estimate {

// "ld.global.f32", in words. It points into the text.
class Mnemonic {
 public:
  explicit Mnemonic(std::string_view text);

  [[nodiscard]] std::string_view opcode() const { return words_.front(); }
  // `list` has words between spaces.
  [[nodiscard]] bool is(std::string_view list) const;
  [[nodiscard]] bool has(std::string_view list) const;
  [[nodiscard]] bool has_prefix(std::string_view prefix) const;
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

 private:
  std::vector<std::string_view> words_;
};

enum class Role : std::uint8_t {
  arithmetic,
  alias,  // no machine instruction: its result is its operand, under another name
  load,   // from beyond the SM, or from an address that may be
  read_only_load,
  store,
  atomic,
  shared_load,
  shared_store,
  ordering,  // waits or signals, so nothing moves across it
  branch,
};

struct Cost {
  Role role = Role::arithmetic;
  events::PipeCounts instructions{};
  std::uint32_t flexible = 0;  // more, which ptxas gives to the integer pipe or to the multiplier
  events::PipeCounts chain{};
  std::uint32_t tensor_work = 0;
  std::uint32_t matrix_work = 0;
  std::uint32_t matrix_shared_bytes = 0;
  events::Operations operations{};

  [[nodiscard]] std::uint32_t size() const;
};

struct OperandFacts {
  std::uint32_t variables_read = 0;
  std::uint32_t doublewords_read = 0;
  bool last_is_literal = false;
};

Cost cost_of(const Mnemonic& instruction, const OperandFacts& operands);

}  // namespace tilecheck::exec::estimate
