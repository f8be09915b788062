// wmma.mma, as the two or four mma that an H100 runs for it.
#include "sim/exec/instructions/tensor/decode.h"
#include "sim/exec/instructions/tensor/mma.h"
#include "sim/exec/instructions/tensor/wmma_fragment.h"
#include "sim/exec/ops/lanewise.h"
#include "sim/numerics/convert.h"

namespace tilecheck::exec::tensor {
namespace {

using ptx::Type;
using Values = std::vector<Value>;

float widen_half(std::uint32_t pair, std::uint32_t shift) {
  return numerics::widen<numerics::f16>(pair >> shift);
}

std::uint32_t pack_halves(float low, float high) {
  return numerics::narrow<numerics::f16>(low) | numerics::narrow<numerics::f16>(high) << 16;
}

Values temporaries(Decoder& decoder, std::size_t count) {
  Values values;
  while (values.size() < count) values.push_back(decoder.temporary(Storage::word));
  return values;
}

Values widened(Decoder& decoder, const Values& pairs) {
  const Values singles = temporaries(decoder, 2 * pairs.size());
  for (std::size_t i = 0; i < singles.size(); ++i) {
    decoder.emit_pure(per_lane<widen_half>(), {singles[i]},
                      {pairs[i / 2], decoder.constant(Storage::word, i % 2 * 16)});
  }
  return singles;
}

Values part(const Values& values, unsigned index, unsigned parts) {
  const auto size = std::ssize(values) / parts;
  return {values.begin() + index * size, values.begin() + (index + 1) * size};
}

// Returns D, in temporaries, since a later step may still need a register that D overwrites.
Values emit_steps(Decoder& decoder, const Shape& shape, const numerics::DotFormat& format, Values a,
                  Values b, Values sums) {
  WarpProduct product{format};
  if (shape.n > shape.m) {
    std::swap(a, b);
    std::swap(product.format.a, product.format.b);
  }
  const unsigned a_parts = shape.m == 32 || shape.n == 32 ? 2 : 1;
  const unsigned b_parts = shape.m == 16 ? 2 : 1;
  const unsigned parts = a_parts * b_parts;
  // tf32 takes its eight terms as two sums of four.
  const unsigned k_parts = format.a == numerics::Factor::tf32 ? 2 : 1;
  for (unsigned k = 0; k < k_parts; ++k) {
    const Values results = temporaries(decoder, sums.size());
    for (unsigned i = 0; i < parts; ++i) {
      emit_mma(decoder, product,
               {.d = part(results, i, parts),
                .a = part(part(a, i % a_parts, a_parts), k, k_parts),
                .b = part(part(b, i % b_parts, b_parts), k, k_parts),
                .c = part(sums, i, parts)});
    }
    sums = results;
  }
  return sums;
}

}  // namespace

void decode_wmma_mma(Decoder& decoder) {
  decoder.require_convergence();
  decoder.expect_operands(4);
  const Shape shape = take_shape(decoder);
  // The layouts mattered to the loads; fragments are the same for both.
  take_row_major(decoder);
  take_row_major(decoder);
  // With f16 factors, only the types of D and C are named.
  const Type d = decoder.take_type();
  const Type second = decoder.take_type();
  const bool implied = second == Type::f16 || second == Type::f32;
  const Type a = implied ? Type::f16 : second;
  const Type b = implied ? Type::f16 : decoder.take_type();
  const Type c = implied ? second : decoder.take_type();
  if (d != c && !(implied && (d == Type::f16 || d == Type::f32))) refuse_shape(shape);

  const auto read = [&](std::size_t index, Matrix matrix, Type type) {
    const WmmaFragment fragment(matrix, shape, type);
    Values values =
        decoder.read_vector(decoder.operand(index), register_type(type), fragment.named_registers);
    values.resize(fragment.registers());
    return values;
  };
  MmaOperands operands{.d = {},
                       .a = read(1, Matrix::a, a),
                       .b = read(2, Matrix::b, b),
                       .c = read(3, Matrix::sum, c)};
  operands.d = decoder.write_vector(decoder.operand(0), register_type(d),
                                    WmmaFragment(Matrix::sum, shape, d).registers());
  if (d == Type::f64) {
    emit_f64_mma(decoder, shape, operands);
    return;
  }

  // A sum is made in f16 only if both C and D are.
  const Type sum = d == c ? d : Type::f32;
  const Values results =
      emit_steps(decoder, shape, take_dot_format(decoder, a, b, sum), operands.a, operands.b,
                 c == sum ? operands.c : widened(decoder, operands.c));
  for (std::size_t i = 0; i < operands.d.size(); ++i) {
    if (d == sum) {
      decoder.emit_copy(operands.d[i], results[i]);
    } else {
      decoder.emit_pure(per_lane<pack_halves>(), {operands.d[i]},
                        {results[2 * i], results[2 * i + 1]});
    }
  }
}

}  // namespace tilecheck::exec::tensor
