#include "sim/exec/instructions/packing.h"

#include "sim/exec/ops/lanewise.h"

namespace tilecheck::exec {
namespace {

using std::uint32_t;
using std::uint64_t;

// Shifts the field to the top, and then down again.
template <class Word>
Word field(uint32_t word, uint32_t above, uint32_t beside) {
  return static_cast<Word>(word << (above & 31)) >> (beside & 31);
}

template <unsigned Bits, class Whole>
Whole join(uint32_t low, uint32_t high) {
  return (low & (~0U >> (32 - Bits))) | Whole{high} << Bits;
}

template <unsigned Bits, class Whole>
uint32_t upper_half(Whole whole) {
  return static_cast<uint32_t>(whole >> Bits);
}

}  // namespace

void emit_field(Decoder& decoder, Value destination, Value word, unsigned bits, unsigned index,
                bool is_signed) {
  decoder.emit_pure(is_signed ? lanewise<field<std::int32_t>>() : lanewise<field<uint32_t>>(),
                    {destination},
                    {word, decoder.constant(Storage::word, 32 - bits * (index + 1)),
                     decoder.constant(Storage::word, 32 - bits)});
}

Value join_fields(Decoder& decoder, std::span<const Value> fields, unsigned bits) {
  if (fields.size() == 1) return fields[0];
  const std::size_t half = fields.size() / 2;
  const std::vector halves{join_fields(decoder, fields.first(half), bits),
                           join_fields(decoder, fields.subspan(half), bits)};
  if (half * bits == 32)
    return decoder.compute(lanewise<join<32, uint64_t>>(), Storage::doubleword, halves);
  return decoder.compute(
      half * bits == 16 ? lanewise<join<16, uint32_t>>() : lanewise<join<8, uint32_t>>(),
      Storage::word, halves);
}

void split_into_fields(Decoder& decoder, std::span<const Value> fields, unsigned bits,
                       Value whole) {
  if (fields.size() == 1) return decoder.emit_copy(fields[0], whole);
  const std::size_t half = fields.size() / 2;
  const Handler shift = half * bits == 32   ? lanewise<upper_half<32, uint64_t>>()
                        : half * bits == 16 ? lanewise<upper_half<16, uint32_t>>()
                                            : lanewise<upper_half<8, uint32_t>>();
  split_into_fields(decoder, fields.first(half), bits, decoder.resized(whole, Storage::word));
  split_into_fields(decoder, fields.subspan(half), bits,
                    decoder.compute(shift, Storage::word, {whole}));
}

}  // namespace tilecheck::exec
