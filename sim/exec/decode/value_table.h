// Every value of a kernel and its callees, and where it comes from.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "sim/exec/decode/draft.h"

namespace tilecheck::exec {

enum class ValueOrigin : std::uint8_t {
  reg,        // of the PTX
  temporary,  // lives within one instruction
  literal,    // `bits`
  parameter,  // `bits` is its offset in the kernel's parameters, times 16, plus its size
  hoisted,    // computed once, by the program's prologue
  special,    // `bits` is its index in special_registers()
  frame,      // where the current stack frame begins
};

struct ValueInfo {
  Storage storage = Storage::word;
  ValueOrigin origin = ValueOrigin::reg;
  std::uint64_t bits = 0;

  // Ops write it.
  [[nodiscard]] bool is_variable() const {
    return origin == ValueOrigin::reg || origin == ValueOrigin::temporary;
  }
  // The same in every thread of a launch.
  [[nodiscard]] bool is_launch_constant() const;
};

class ValueTable {
 public:
  Value add(const ValueInfo& info) {
    values_.push_back(info);
    return {static_cast<std::uint32_t>(values_.size() - 1)};
  }
  // The one value with this description.
  Value intern(const ValueInfo& info);

  ValueInfo& operator[](Value value) { return values_[value.id]; }
  const ValueInfo& operator[](Value value) const { return values_[value.id]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }

 private:
  std::vector<ValueInfo> values_;
  std::map<std::tuple<Storage, ValueOrigin, std::uint64_t>, Value> interned_;
};

}  // namespace tilecheck::exec
