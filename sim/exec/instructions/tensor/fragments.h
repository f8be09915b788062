// What all matrix instructions share: the 8 × 16-byte matrix that one register holds across a warp.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/ops/step.h"
#include "sim/numerics/dot_product.h"

namespace tilecheck::exec::tensor {

// Lane 4 * row + i holds word i of a row. So the register's bytes are the rows, in order.
inline constexpr unsigned core_rows = 8;
inline constexpr unsigned core_row_words = 4;
inline constexpr unsigned core_row_bytes = 16;

// Rows as host vectors of 16-bit elements.
using CoreRow = std::uint16_t __attribute__((vector_size(core_row_bytes)));
using Core = std::array<CoreRow, core_rows>;

inline CoreRow load_row(const void* bytes) {
  CoreRow row;
  std::memcpy(&row, bytes, sizeof row);
  return row;
}

inline Core load_core(const std::uint32_t* lanes) {
  Core core;
  std::memcpy(core.data(), lanes, sizeof core);
  return core;
}

inline void store_core(const Core& core, std::uint32_t* lanes) {
  std::memcpy(lanes, core.data(), sizeof core);
}

// Three perfect shuffles swap the three bits of an element's row with those of its column.
inline Core transposed(Core core) {
  for (unsigned round = 0; round < 3; ++round) {
    Core next;
    for (unsigned i = 0; i < core_rows / 2; ++i) {
      next[2 * i] = __builtin_shufflevector(core[i], core[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      next[2 * i + 1] = __builtin_shufflevector(core[i], core[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    core = next;
  }
  return core;
}

void report_partial_warp(const Step& step);

// The lanes of a matrix instruction act together, which orders their accesses as __syncwarp does.
inline void note_meeting(const Step& step) { step.emit({.kind = events::SyncKind::warp}); }

// Matrix instructions need all 32 lanes. Without them this reports a fault, and the op is skipped.
inline bool has_whole_warp(const Step& step) {
  if (step.lanes != all_lanes) [[unlikely]] {
    report_partial_warp(step);
    return false;
  }
  note_meeting(step);
  return true;
}

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  bool operator==(const Shape&) const = default;
};

// Takes a modifier such as m16n8k16.
Shape take_shape(Decoder& decoder);
[[noreturn]] void refuse_shape(const Shape& shape);
// Takes .row or .col, whichever comes first.
bool take_row_major(Decoder& decoder);
// Takes the modifiers that go with these types: .satfinite, .and.popc and .xor.popc.
numerics::DotFormat take_dot_format(Decoder& decoder, ptx::Type a, ptx::Type b, ptx::Type sum);
// The type of the registers that hold elements of this type.
ptx::Type register_type(ptx::Type element);
// How many registers each lane needs for a matrix that is spread evenly over the warp.
unsigned register_count(ptx::Type element, unsigned elements);

}  // namespace tilecheck::exec::tensor
