// Ops as the decoder emits them, before their values have places.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

// A register, temporary or constant of the kernel that is being decoded.
struct Value {
  std::uint32_t id = 0;
  bool operator==(const Value&) const = default;
};

struct Draft {
  enum class Kind : std::uint8_t {
    effect,  // runs where it stands
    pure,    // results depend only on the same lane's operands: may be dropped or hoisted
    copy,    // pure, and its result is its operand
    branch,  // to one of `labels`; lanes whose guard is false go on
    leave,   // exit or return; lanes whose guard is false go on
    label,   // not an op: marks where labels[0] is
  };

  Handler run = nullptr;
  Kind kind = Kind::effect;
  std::vector<Value> operands;  // those written, then those read
  std::uint32_t writes = 0;
  std::optional<Value> guard;
  bool guard_negated = false;
  // Its destinations are written by work that it submits to the warp's matrix_groups. They stay
  // in place, and any other op that touches one completes that work first.
  bool defers_writes = false;
  std::int64_t immediate = 0;
  std::shared_ptr<const void> details;
  std::vector<std::uint32_t> labels;
  SiteId site = 0;

  [[nodiscard]] bool is_pure() const { return kind == Kind::pure || kind == Kind::copy; }
  [[nodiscard]] std::span<const Value> written() const { return {operands.data(), writes}; }
  [[nodiscard]] std::span<const Value> read() const { return std::span(operands).subspan(writes); }
  [[nodiscard]] std::span<Value> read() { return std::span(operands).subspan(writes); }

  // For Step::details.
  template <class Details>
  Draft& attach(Details value) {
    details = std::make_shared<const Details>(std::move(value));
    return *this;
  }
  Draft& with_immediate(std::int64_t value) {
    immediate = value;
    return *this;
  }
};

}  // namespace tilecheck::exec
