// mma on f64. A lane holds one element of A and of B where other types have a word.
#include <cmath>

#include "sim/exec/instructions/tensor/mma.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec::tensor {
namespace {

using numerics::Rounding;

struct F64Product {
  Shape shape;
  Rounding rounding;
};

// For each k, or for each column, the elements of all rows.
template <std::size_t Count>
using Columns = std::array<std::array<std::uint64_t, 16>, Count>;

// Operands: D, C, A, B.
struct F64Mma {
  template <class Isa>
  static void run(const Step& step) {
    if (!has_whole_warp(step)) return;
    const auto& [shape, rounding] = step.details<F64Product>();
    const unsigned halves = shape.m / core_rows;
    const auto row_of = [](unsigned half, unsigned lane) { return half * core_rows + lane / 4; };

    alignas(64) Columns<8> sums{};
    alignas(64) Columns<16> a{};
    Columns<8> b;  // the elements of all k
    unsigned operand = 2 * halves;
    const auto read = [&](unsigned registers, auto place) {
      for (unsigned r = 0; r < registers; ++r) {
        const auto* lanes = step.in<std::uint64_t>(operand++);
        for (unsigned lane = 0; lane < warp_size; ++lane) *place(r, lane) = lanes[lane];
      }
    };
    const auto sum = [&](unsigned r, unsigned lane) {
      return &sums[lane % 4 * 2 + r % 2][row_of(r / 2, lane)];
    };
    read(2 * halves, sum);
    read(shape.k / 4 * halves, [&](unsigned r, unsigned lane) {
      return &a[r / halves * 4 + lane % 4][row_of(r % halves, lane)];
    });
    read(shape.k / 4, [&](unsigned r, unsigned lane) { return &b[lane / 4][r * 4 + lane % 4]; });

    for (unsigned k = 0; k < shape.k; ++k) {
      for (unsigned column = 0; column < 8; ++column)
        add_products(a[k], b[column][k], rounding, sums[column]);
    }
    for (unsigned r = 0; r < 2 * halves; ++r) {
      auto* const lanes = step.out<std::uint64_t>(r);
      for (unsigned lane = 0; lane < warp_size; ++lane) lanes[lane] = *sum(r, lane);
    }
  }

  // The host's result stands, unless the rounding differs or there is a NaN to choose.
  static void add_products(const std::array<std::uint64_t, 16>& a, std::uint64_t b,
                           Rounding rounding, std::array<std::uint64_t, 16>& sums) {
    const auto before = sums;
    std::uint64_t redo = rounding == Rounding::nearest_even ? 0 : 1;
#pragma GCC unroll 1
    for (unsigned row = 0; row < a.size(); ++row) {
      const double sum =
          std::fma(from_lane<double>(a[row]), from_lane<double>(b), from_lane<double>(before[row]));
      sums[row] = to_lane(sum);
      redo |= std::isnan(sum) ? 1U : 0U;
    }
    if (redo == 0) return;
#pragma GCC unroll 1
    for (unsigned row = 0; row < a.size(); ++row)
      sums[row] = numerics::f64_dot_step(a[row], b, before[row], rounding);
  }
};

}  // namespace

void emit_f64_mma(Decoder& decoder, const Shape& shape, const MmaOperands& operands) {
  const auto rounding = decoder.take_choice<Rounding>({{"rn", Rounding::nearest_even},
                                                       {"rz", Rounding::toward_zero},
                                                       {"rm", Rounding::down},
                                                       {"rp", Rounding::up}});
  decoder.emit(vector_handler<F64Mma>(), operands.d, operands.reads())
      .attach(F64Product{shape, rounding.value_or(Rounding::nearest_even)});
}

}  // namespace tilecheck::exec::tensor
