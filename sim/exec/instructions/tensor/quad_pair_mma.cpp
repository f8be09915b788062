// mma.m8n8k4 on f16, from Volta. Lanes 4q to 4q + 3 hold rows 0 to 3 of product q, and lanes
// 4q + 16 to 4q + 19 its rows 4 to 7.
#include "sim/exec/instructions/tensor/mma.h"
#include "sim/exec/ops/handler.h"
#include "sim/numerics/convert.h"

namespace tilecheck::exec::tensor {
namespace {

using ptx::Type;

struct QuadPairProduct {
  // Whether a lane holds all four k of one row of A, or of one column of B. If not, it holds one k.
  bool a_along_k;
  bool b_along_k;
  Type d;
  Type c;
};

struct Place {
  unsigned lane;
  unsigned element;
};

unsigned lane_of(unsigned product, unsigned line, unsigned in_quad) {
  return 4 * product + line / 4 * 16 + in_quad;
}

// `line` is a row of A or a column of B.
Place factor_place(bool along_k, unsigned product, unsigned line, unsigned k) {
  return {lane_of(product, line, along_k ? line % 4 : k), along_k ? k : line % 4};
}

Place sum_place(Type type, unsigned product, unsigned row, unsigned column) {
  if (type == Type::f16) return {lane_of(product, row, row % 4), column};
  return {lane_of(product, row, (row & 1) | (column & 2)), (row & 2) | (column & 5)};
}

unsigned sum_registers(Type type) { return type == Type::f16 ? 4 : 8; }

float element_at(const Step& step, unsigned first_operand, Type type, Place place) {
  if (type == Type::f32) return step.get<float>(first_operand + place.element, place.lane);
  const auto pair = step.get<std::uint32_t>(first_operand + place.element / 2, place.lane);
  return numerics::widen<numerics::f16>(pair >> (place.element % 2 * 16));
}

// Operands: D, A, B, C.
void multiply_quad_pairs(const Step& step) {
  if (!has_whole_warp(step)) return;
  const auto& form = step.details<QuadPairProduct>();
  const unsigned first_a = sum_registers(form.d);
  const bool halves = form.d == Type::f16;

  std::array<Lanes<std::uint32_t>, 8> d{};
  for (unsigned i = 0; i < 4 * 8 * 8; ++i) {
    const auto [product, row, column] = std::array{i / 64, i / 8 % 8, i % 8};
    std::array<float, 4> a{};
    std::array<float, 4> b{};
    for (unsigned k = 0; k < 4; ++k) {
      a[k] = element_at(step, first_a, Type::f16, factor_place(form.a_along_k, product, row, k));
      b[k] = element_at(step, first_a + 2, Type::f16,
                        factor_place(form.b_along_k, product, column, k));
    }
    const float c = element_at(step, first_a + 4, form.c, sum_place(form.c, product, row, column));
    const std::uint32_t sum =
        numerics::emulated_dot_product(a, b, c, halves ? numerics::Sum::f16 : numerics::Sum::f32);
    const auto [lane, element] = sum_place(form.d, product, row, column);
    d[halves ? element / 2 : element][lane] |= sum << (halves ? element % 2 * 16 : 0);
  }
  for (unsigned r = 0; r < first_a; ++r) step.write(r, d[r].data());
}

}  // namespace

void emit_quad_pair_mma(Decoder& decoder, std::array<bool, 2> row_major, Type d, Type c) {
  if (!(c == Type::f16 && d == c) && !(d == Type::f32 && (c == Type::f16 || c == d))) {
    refuse_shape({8, 8, 4});
  }
  decoder.expect_operands(4);
  std::vector<Value> reads = decoder.read_vector(decoder.operand(1), Type::b32, 2);
  for (const auto& more :
       {decoder.read_vector(decoder.operand(2), Type::b32, 2),
        decoder.read_vector(decoder.operand(3), register_type(c), sum_registers(c))}) {
    reads.insert(reads.end(), more.begin(), more.end());
  }
  decoder
      .emit(handler<multiply_quad_pairs>,
            decoder.write_vector(decoder.operand(0), register_type(d), sum_registers(d)), reads)
      .attach(QuadPairProduct{row_major[0], !row_major[1], d, c});
}

}  // namespace tilecheck::exec::tensor
