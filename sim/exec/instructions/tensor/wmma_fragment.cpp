#include "sim/exec/instructions/tensor/wmma_fragment.h"

#include <algorithm>

namespace tilecheck::exec::tensor {
namespace {

using ptx::Type;

bool exists(Matrix matrix, const Shape& shape, Type type) {
  const auto one_of = [&](std::initializer_list<Type> factors, std::initializer_list<Type> sums) {
    return std::ranges::count(matrix == Matrix::sum ? sums : factors, type) != 0;
  };
  if (shape == Shape{16, 16, 16} || shape == Shape{8, 32, 16} || shape == Shape{32, 8, 16}) {
    return one_of({Type::f16, Type::bf16, Type::s8, Type::u8}, {Type::f16, Type::f32, Type::s32});
  }
  if (shape == Shape{16, 16, 8}) return one_of({Type::tf32}, {Type::f32});
  if (shape == Shape{8, 8, 4}) return one_of({Type::f64}, {Type::f64});
  if (shape == Shape{8, 8, 32}) return one_of({Type::s4, Type::u4}, {Type::s32});
  return shape == Shape{8, 8, 128} && one_of({Type::b1}, {Type::s32});
}

}  // namespace

WmmaFragment::WmmaFragment(Matrix matrix, const Shape& shape, Type type)
    : element_bits(ptx::bits_of(type)) {
  if (!exists(matrix, shape, type)) refuse_shape(shape);
  const bool swapped = shape.n > shape.m;
  if (matrix == Matrix::sum) {
    lines_are_rows = !swapped;
    lines = std::max(shape.m, shape.n);
    positions = std::min(shape.m, shape.n);
    run = 2;
    registers_per_piece = element_bits == 16 ? 1 : 2;
  } else {
    lines_are_rows = matrix == Matrix::a;
    lines = lines_are_rows ? shape.m : shape.n;
    positions = shape.k;
    run = std::max(32 / element_bits, 1U);
  }

  // mma takes 16 lines at once, except of its own B.
  const bool is_second_factor = matrix == (swapped ? Matrix::a : Matrix::b);
  const unsigned together = is_second_factor ? core_rows : std::min(lines, 2 * core_rows);
  for (unsigned first = 0; first < lines; first += together) {
    for (unsigned position = 0; position < positions; position += 4 * run) {
      for (unsigned line = first; line < first + together; line += core_rows) {
        pieces.push_back({line, position});
      }
    }
  }
  named_registers = matrix != Matrix::sum && type == Type::f16 ? 8 : registers();
}

}  // namespace tilecheck::exec::tensor
