#include "sim/exec/instructions/tensor/mma.h"

#include "sim/exec/instructions/tensor/decode.h"
#include "sim/exec/instructions/tensor/sparse_product.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec::tensor {
namespace {

using ptx::Type;

// Operands: D, C, A, B, metadata. Register r of B has words 4 * r on of all eight columns.
template <unsigned BRegisters>
struct Mma {
  template <class Isa>
  static void run(const Step& step) {
    if (!has_whole_warp(step)) return;
    const auto& product = step.details<WarpProduct>();
    unsigned operand = 2 * product.sum_registers();
    Factors factors;
    for (auto& lanes : factors.a) lanes = step.in<std::uint32_t>(operand++);

    alignas(64) std::array<std::uint32_t, BRegisters * warp_size> b;
    for (unsigned r = 0; r < BRegisters; ++r) {
      const auto* lanes = step.in<std::uint32_t>(operand++);
      for (unsigned column = 0; column < core_rows; ++column) {
        std::memcpy(&b[(column * BRegisters + r) * core_row_words], lanes + column * core_row_words,
                    core_row_bytes);
      }
    }
    factors.b = b.data();
    if (product.sparsity.lanes != 0) factors.metadata = step.in<std::uint32_t>(operand);
    multiply(step, product, factors);
  }
};

MmaOperands read_operands(Decoder& decoder, const Shape& shape, Type factor, Type sum,
                          bool sparse) {
  decoder.expect_operands(sparse ? 6 : 4);
  const auto read = [&](std::size_t index, Type element, unsigned elements) {
    return decoder.read_vector(decoder.operand(index), register_type(element),
                               register_count(element, elements));
  };
  MmaOperands operands;
  operands.a = read(1, factor, shape.m * shape.k / (sparse ? 2 : 1));
  operands.b = read(2, factor, shape.k * shape.n);
  operands.c = read(3, sum, shape.m * shape.n);
  if (sparse) operands.metadata = decoder.read(4, Type::b32);
  operands.d = decoder.write_vector(decoder.operand(0), register_type(sum), operands.c.size());
  return operands;
}

void decode(Decoder& decoder, bool sparse, bool ordered) {
  decoder.require_convergence();
  const Shape shape = take_shape(decoder);
  const std::array row_major{take_row_major(decoder), take_row_major(decoder)};
  const auto [d, a, b, c] = std::array{decoder.take_type(), decoder.take_type(),
                                       decoder.take_type(), decoder.take_type()};
  if (!sparse && shape == Shape{8, 8, 4} && a == Type::f16 && b == Type::f16) {
    emit_quad_pair_mma(decoder, row_major, d, c);
    return;
  }
  if (!row_major[0] || row_major[1] || shape.n != 8 || d != c) refuse_shape(shape);

  if (!sparse && d == Type::f64 && a == d && b == d) {
    const bool long_enough = shape.m == 16 && (shape.k == 8 || shape.k == 16);
    if (!long_enough && !((shape.m == 8 || shape.m == 16) && shape.k == 4)) refuse_shape(shape);
    emit_f64_mma(decoder, shape, read_operands(decoder, shape, a, d, false));
    return;
  }

  WarpProduct product{.format = take_dot_format(decoder, a, b, d),
                      .through_f16 = a == Type::e4m3 || a == Type::e5m2};
  const unsigned row_bits = shape.k * ptx::bits_of(a) / (sparse ? 2 : 1);
  const bool eight_rows = shape.m == 8 && row_bits == 128 && d == Type::s32 && !sparse;
  if (!eight_rows && !(shape.m == 16 && (row_bits == 128 || row_bits == 256))) refuse_shape(shape);
  if (sparse) {
    if (a == Type::b1) refuse_shape(shape);
    product.sparsity = decode_sparsity(decoder, product.format.a, row_bits / 32, 5);
    product.sparsity.ordered = ordered;
  }
  emit_mma(decoder, product, read_operands(decoder, shape, a, d, sparse));
}

}  // namespace

std::vector<Value> MmaOperands::reads() const {
  std::vector<Value> values = c;
  values.insert(values.end(), a.begin(), a.end());
  values.insert(values.end(), b.begin(), b.end());
  if (metadata) values.push_back(*metadata);
  return values;
}

// Smaller shapes are padded with zeros to the largest.
void emit_mma(Decoder& decoder, const WarpProduct& product, MmaOperands operands) {
  const Value zero = decoder.constant(Storage::word, 0);
  while (operands.d.size() < product.sum_registers())
    operands.d.push_back(decoder.temporary(Storage::word));
  operands.c.resize(product.sum_registers(), zero);
  operands.a.resize(a_registers, zero);
  operands.b.resize(product.b_words() / core_row_words, zero);

  const Handler run =
      operands.metadata ? handler<&Mma<4>::run<Portable>> : vector_handler<Mma<2>>();
  decoder.emit(run, operands.d, operands.reads()).attach(product);
}

void decode_mma(Decoder& decoder) { decode(decoder, false, false); }
void decode_sparse_mma(Decoder& decoder) { decode(decoder, true, false); }
void decode_ordered_sparse_mma(Decoder& decoder) { decode(decoder, true, true); }

}  // namespace tilecheck::exec::tensor
