// A handler's view of one op in one warp.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "sim/exec/ops/host_isa.h"
#include "sim/exec/ops/op.h"
#include "sim/exec/schedule/warp.h"

namespace tilecheck::exec {

// What holds a value of type T in one lane.
template <class T>
using Lane = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
template <class T>
using Lanes = std::array<T, warp_size>;

template <class T>
T from_lane(Lane<T> bits) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(bits);
  } else {
    return std::bit_cast<T>(bits);
  }
}

template <class T>
Lane<T> to_lane(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Lane<T>>(value);  // NOLINT(bugprone-signed-char-misuse): extends the sign
  } else {
    return std::bit_cast<Lane<T>>(value);
  }
}

// As a table, because loops over it vectorise without variable shifts.
alignas(64) inline constexpr Lanes<LaneMask> lane_bits = [] {
  Lanes<LaneMask> bits{};
  for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

template <class Word>
void blend(Word* destination, const Word* source, LaneMask lanes) {
  TILECHECK_EACH_LANE
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const Word take = (lanes & lane_bits[lane]) != 0 ? ~Word{0} : Word{0};
    destination[lane] = (source[lane] & take) | (destination[lane] & ~take);
  }
}

// Operands are numbered as they were emitted: those written, then those read. A destination may be
// the same register as a source. Only `lanes` of a destination may change, unless whole(). A copy
// stays valid in deferred work.
struct Step {
  const Op& op;
  Warp& warp;
  std::byte* registers;
  LaneMask lanes;  // active, and the guard is true; never empty

  // Every live lane takes part, so destinations may be overwritten whole.
  [[nodiscard]] bool whole() const { return lanes == warp.alive(); }

  [[nodiscard]] Slot slot(unsigned operand) const {
    return operand < Op::inline_operands ? op.slots[operand] : op.info->slots[operand];
  }
  // Word is uint32_t or uint64_t, as the operand's storage. The 32 lanes are 64-byte aligned.
  template <class Word>
  [[nodiscard]] const Word* in(unsigned operand) const {
    const Slot offset = slot(operand);
    return reinterpret_cast<const Word*>((offset < 0 ? warp.constants : registers) + offset);
  }
  template <class Word>
  [[nodiscard]] Word* out(unsigned operand) const {
    return reinterpret_cast<Word*>(registers + slot(operand));
  }
  template <class T>
  [[nodiscard]] T get(unsigned operand, unsigned lane) const {
    return from_lane<T>(in<Lane<T>>(operand)[lane]);
  }
  // For operands that must be the same in every lane.
  template <class T>
  [[nodiscard]] T uniform(unsigned operand) const {
    return get<T>(operand, first_lane(lanes));
  }
  template <class T>
  void set(unsigned operand, unsigned lane, T value) const {
    out<Lane<T>>(operand)[lane] = to_lane(value);
  }
  // Writes `lanes` of a destination from 32 values.
  template <class Word>
  void write(unsigned operand, const Word* values) const {
    blend(out<Word>(operand), values, lanes);
  }

  [[nodiscard]] LaneMask predicate(unsigned operand) const { return *in<LaneMask>(operand); }
  void set_predicate(unsigned operand, LaneMask values) const {
    LaneMask& destination = *out<LaneMask>(operand);
    destination = whole() ? values : (values & lanes) | (destination & ~lanes);
  }

  // Tells the warp's observer, if it has one, adding the site, the warp and the lanes.
  void emit(events::Sync sync) const {
    if (warp.observer == nullptr) return;
    sync.site = op.site;
    sync.warp = warp.index;
    sync.lanes = lanes;
    warp.observer->on_sync(sync);
  }

  // What the decoder attached with Draft::attach.
  template <class Details>
  [[nodiscard]] const Details& details() const {
    return *static_cast<const Details*>(op.info->details.get());
  }
};

}  // namespace tilecheck::exec
