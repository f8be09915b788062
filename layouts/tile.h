// Tiles for kernels. Each has a good layout by default; its last template argument overrides it.
#pragma once

#include "layouts/fragment.h"
#include "layouts/shared.h"

namespace tilecheck::layouts {

// Declare it __shared__.
template <class T, int Rows, int Columns,
          SharedLayout Annotation = conflict_free(Rows, Columns, sizeof(T))>
class SharedTile {
  static_assert(Annotation.rows == Rows && Annotation.columns == Columns,
                "the annotated layout has another shape than the tile");
  static_assert(is_nested(Annotation.strip),
                "the annotated layout's strides interleave, so two elements could share a place");

 public:
  TILECHECK_ANYWHERE T& operator()(unsigned i, unsigned j) {
    constexpr SharedLayout layout = Annotation;
    return elements_[layout(i, j)];
  }

  // The element (top + i, j), where `top` is a multiple of 8. In an unrolled loop over `top` the
  // swizzle is computed once, which the compiler does not find out for itself.
  TILECHECK_ANYWHERE T& operator()(unsigned i, unsigned j, unsigned top) {
    constexpr auto pitch = static_cast<unsigned>(Annotation.row_pitch());
    if constexpr (pitch == 0) return (*this)(top + i, j);
    return (&(*this)(i, j))[top * pitch];
  }

  // The 16 bytes that start at (top + i, j), for a vector access, cp.async or ldmatrix.
  TILECHECK_ANYWHERE T* chunk(unsigned i, unsigned j, unsigned top = 0) {
    static_assert(Annotation.keeps_together(chunk_bytes / sizeof(T)),
                  "the annotated layout splits or misaligns the 16-byte chunks of a row");
    return &(*this)(i, j, top);
  }

 private:
  // The hardware swizzles addresses, not offsets, and its pattern repeats every 1024 bytes.
  alignas(Annotation.swizzle.bits > 0 ? 1024 : chunk_bytes) T elements_[Annotation.span()];
};

// One thread's registers of an accumulator.
template <Mma Instruction, int Rows, int Columns,
          Fragment Annotation = accumulator(Instruction, Rows, Columns)>
struct Accumulator {
  static_assert(Annotation.rows == Rows && Annotation.columns == Columns,
                "the annotated fragment has another shape than the tile");
  static_assert(suits(Instruction, Annotation),
                "the instruction does not leave its results where the annotated fragment says");

  static constexpr int threads = Annotation.threads;
  static constexpr int registers = Annotation.registers();

  static TILECHECK_ANYWHERE Coordinate<unsigned> element(unsigned thread, unsigned index) {
    constexpr Fragment fragment = Annotation;
    return fragment.element(thread, index);
  }

  float values[registers] = {};
};

}  // namespace tilecheck::layouts
