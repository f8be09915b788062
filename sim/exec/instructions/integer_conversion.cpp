#include "sim/exec/instructions/integer_conversion.h"

#include <algorithm>
#include <limits>

namespace tilecheck::exec {
namespace {

using ptx::Type;

// Extends the low bits of a word as a type of 8 or 16 bits says.
void then_extend(Pipeline& value, Type type) {
  if (ptx::bits_of(type) >= 32) return;
  visit_integer<U8, S8, U16, S16>(type, [&]<class T>(T) { value.then<cast<T, T>>(); });
}

template <class T>
T clamp(T value, T low, T high) {
  const T at_least_low = value < low ? low : value;
  return at_least_low > high ? high : at_least_low;
}

// d = c << 2 × width | a << width | b, with a and b clamped to [low, low + 2^width).
U32 pack_clamped(S32 a, S32 b, U32 c, S32 low, U32 width) {
  const U32 mask = (1U << width) - 1;
  const auto field = [&](S32 value) {
    return to_lane(clamp(value, low, low + static_cast<S32>(mask))) & mask;
  };
  return (((c << width) | field(a)) << width) | field(b);
}

}  // namespace

void then_extend_to_64(Pipeline& value, Type from) {
  then_extend(value, from);
  if (ptx::bits_of(from) == 64) return;
  ptx::is_signed(from) ? value.then<cast<S64, S32>>() : value.then<cast<U64, U32>>();
}

void then_convert_integer(Decoder& d, Pipeline& value, Type to, Type from) {
  if (d.take("sat")) {
    then_extend_to_64(value, from);
    visit_any_integer(to, [&]<class T>(T) {
      const U64 high = std::numeric_limits<T>::max();
      if (ptx::is_signed(from)) {
        value.then_per_lane<clamp<S64>>(mode_operand(d, S64{std::numeric_limits<T>::min()}),
                                        mode_operand(d, std::min(high, ~U64{0} >> 1)));
      } else {
        value.then_per_lane<clamp<U64>>(mode_operand(d, U64{0}), mode_operand(d, high));
      }
    });
    from = Type::u64;
  }
  if (ptx::bits_of(to) == 64) {
    then_extend_to_64(value, from);
    return;
  }
  if (ptx::bits_of(from) == 64) value.then<cast<U32, U64>>();
  if (ptx::bits_of(from) < ptx::bits_of(to)) then_extend(value, from);
  then_extend(value, to);
}

void decode_packing_conversion(Decoder& d) {
  struct Field {
    S32 low;
    U32 width;
  };
  const auto field = d.take_choice<Field>({{"u16", {0, 16}},
                                           {"s16", {-0x8000, 16}},
                                           {"u8", {0, 8}},
                                           {"s8", {-0x80, 8}},
                                           {"u4", {0, 4}},
                                           {"s4", {-8, 4}},
                                           {"u2", {0, 2}},
                                           {"s2", {-2, 2}}});
  if (!field) Decoder::unsupported("it names no type to pack");
  d.take("s32");
  if (d.take("b32")) {
    emit_lanewise<pack_clamped>(d, field->low, field->width);
  } else {
    emit_lanewise<pack_clamped>(d, 0U, field->low, field->width);
  }
}

}  // namespace tilecheck::exec
