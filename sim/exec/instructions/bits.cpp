// Logic, shifts and bit fields. Logic on predicates is in comparison.cpp.
#include <algorithm>
#include <bit>
#include <limits>

#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/operation.h"

namespace tilecheck::exec {
namespace {

constexpr U32 not_found = ~0U;

template <class T>
struct And {
  static T apply(T a, T b) { return a & b; }
};

template <class T>
struct Or {
  static T apply(T a, T b) { return a | b; }
};

template <class T>
struct Xor {
  static T apply(T a, T b) { return a ^ b; }
};

template <class T>
struct Not {
  static T apply(T a) { return ~to_lane(a); }
};

template <class T>
struct IsZero {
  static T apply(T a) { return a == 0 ? 1 : 0; }
};

// Bit 4a + 2b + c of the table is the result for those bits of the operands.
U32 look_up(U32 a, U32 b, U32 c, U32 table) {
  const auto choose = [](U32 mask, U32 set, U32 clear) { return (mask & set) | (~mask & clear); };
  const auto entry = [&](U32 index) { return 0 - ((table >> index) & 1); };
  const auto by_c = [&](U32 first) { return choose(c, entry(first + 1), entry(first)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

bool nonzero_and(U32 value, bool other) { return value != 0 && other; }
bool nonzero_or(U32 value, bool other) { return value != 0 || other; }

// lop3.and d|p, a, b, c, table, q
template <auto Combine>
void decode_look_up_with_predicate(Decoder& d) {
  const ptx::Type type = take_type_among(d, {ptx::Type::b32});
  d.expect_operands(6);
  const auto destinations = Decoder::elements(d.operand(0));
  if (destinations.size() != 2) Decoder::unsupported("its destination is not d|p");
  Pipeline bits(d, {d.read(1, type), d.read(2, type), d.read(3, type), d.read(4, type)});
  const Value result = bits.then<look_up>().result();
  d.emit_copy(d.write(destinations[0], type), result);
  bits.then_per_lane<Combine>(d.read(5, ptx::Type::pred))
      .write_to(d.write(destinations[1], ptx::Type::pred));
}

// A shift by the whole width or more leaves only the fill.
template <class T>
struct ShiftLeft {
  static T apply(T a, U32 amount) {
    const Lane<T> count = amount;
    return count < width_of<T> ? to_lane(a) << count : 0;
  }
};

template <class T>
struct ShiftRight {
  static T apply(T a, U32 amount) {
    const Lane<T> count = amount;
    if constexpr (std::is_signed_v<T>) {
      return a >> std::min<Lane<T>>(count, width_of<T> - 1);
    } else {
      return count < width_of<T> ? to_lane(a) >> count : 0;
    }
  }
};

enum class Excess : U8 { clamp, wrap };

template <Excess Mode>
U32 up_to_32(U32 amount) {
  return Mode == Excess::clamp ? std::min(amount, 32U) : amount & 31;
}

U32 funnel(U32 low, U32 high, U32 right) {
  return ShiftRight<U32>::apply(low, right) | ShiftLeft<U32>::apply(high, 32 - right);
}
template <Excess Mode>
U32 funnel_left(U32 low, U32 high, U32 amount) {
  return funnel(low, high, 32 - up_to_32<Mode>(amount));
}
template <Excess Mode>
U32 funnel_right(U32 low, U32 high, U32 amount) {
  return funnel(low, high, up_to_32<Mode>(amount));
}

// Each nibble of the selector picks one of the eight bytes or, with its top bit, that byte's sign.
U32 permute(U32 a, U32 b, U32 selector) {
  const auto byte = [&](U32 index) {
    const U32 nibble = selector >> (4 * index);
    const U32 picked = (((nibble & 4) != 0 ? b : a) >> (8 * (nibble & 3))) & 0xFF;
    const U32 sign = (picked & 0x80) != 0 ? 0xFF : 0;
    return ((nibble & 8) != 0 ? sign : picked) << (8 * index);
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

// A mode of prmt is four selectors, of which c picks one.
U32 permute_by_mode(U32 a, U32 b, U32 c, U64 selectors) {
  return permute(a, b, static_cast<U32>(selectors >> (16 * (c & 3))));
}
template <U64 Selectors>
void decode_permute_mode(Decoder& d) {
  d.take_type();
  emit_per_lane<permute_by_mode>(d, Selectors);
}

template <class T>
struct CountOnes {
  static U32 apply(T a) { return std::popcount(a); }
};

template <class T>
struct CountLeadingZeros {
  static U32 apply(T a) { return std::countl_zero(a); }
};

template <class T>
struct Reverse {
  static T apply(T a) {
    T mask = ~T{0};
    for (U32 half = width_of<T> / 2; half != 0; half /= 2) {
      mask ^= mask << half;
      a = ((a >> half) & mask) | ((a & mask) << half);
    }
    return a;
  }
};

// The left shift that brings the highest bit that differs from the sign to the top.
template <class T>
struct FindShift {
  static U32 apply(T a) {
    const Lane<T> bits = a < T{0} ? ~to_lane(a) : to_lane(a);
    return bits == 0 ? not_found : std::countl_zero(bits);
  }
};

template <class T>
struct FindHighest {
  static U32 apply(T a) {
    const U32 shift = FindShift<T>::apply(a);
    return shift == not_found ? not_found : width_of<T> - 1 - shift;
  }
};

// The position of the |offset|th set bit from `base`, going the way of the offset's sign.
U32 find_nth_set(U32 mask, U32 base, S32 offset) {
  if (offset == 0) return (ShiftRight<U32>::apply(mask, base) & 1) != 0 ? base : not_found;
  if (offset == std::numeric_limits<S32>::min()) return 0;  // as on the H100
  const S32 step = offset > 0 ? 1 : -1;
  for (U32 position = base; position < 32; position += step) {
    if (((mask >> position) & 1) == 0) continue;
    offset -= step;
    if (offset == 0) return position;
  }
  return not_found;
}

template <class Unsigned>
Unsigned low_ones(U32 count) {
  return ~ShiftLeft<Unsigned>::apply(~Unsigned{0}, count);
}

template <class T>
T extract(T a, U32 position, U32 length) {
  const Lane<T> mask = low_ones<Lane<T>>(length);
  const Lane<T> field = to_lane(ShiftRight<T>::apply(a, position)) & mask;
  const Lane<T> sign = std::is_signed_v<T> ? mask ^ (mask >> 1) : 0;
  return (field ^ sign) - sign;
}

// The 32-bit forms read only the low byte of a position or a length.
template <class T>
U32 field_operand(U32 value) {
  return sizeof(T) == 4 ? value & 0xFF : value;
}

template <class T>
struct ExtractField {
  static T apply(T a, U32 position, U32 length) {
    return extract(a, field_operand<T>(position), field_operand<T>(length));
  }
};

template <class T>
struct InsertField {
  static T apply(T field, T into, U32 position, U32 length) {
    const U32 start = field_operand<T>(position);
    const T mask = ShiftLeft<T>::apply(low_ones<T>(field_operand<T>(length)), start);
    return (into & ~mask) | (ShiftLeft<T>::apply(field, start) & mask);
  }
};

template <Excess Mode>
U32 field_mask(U32 position, U32 length) {
  return ShiftLeft<U32>::apply(low_ones<U32>(up_to_32<Mode>(length)), up_to_32<Mode>(position));
}

template <Excess Mode, class T>
T extend(T a, U32 length) {
  return extract(a, 0, up_to_32<Mode>(length));
}

constexpr InstructionRow rows[] = {
    {"and", for_each_width<And>},
    {"or", for_each_width<Or>},
    {"xor", for_each_width<Xor>},
    {"not", for_each_width<Not>},
    {"cnot", per_lane_for<IsZero, U16, U32, U64>},
    {"lop3.b32", lanewise_row<look_up>},
    {"lop3.and.b32", decode_look_up_with_predicate<nonzero_and>},
    {"lop3.or.b32", decode_look_up_with_predicate<nonzero_or>},

    {"shl", for_each_width<ShiftLeft>},
    {"shr", for_each_integer<ShiftRight>},
    {"shf.l.clamp.b32", lanewise_row<funnel_left<Excess::clamp>>},
    {"shf.l.wrap.b32", lanewise_row<funnel_left<Excess::wrap>>},
    {"shf.r.clamp.b32", lanewise_row<funnel_right<Excess::clamp>>},
    {"shf.r.wrap.b32", lanewise_row<funnel_right<Excess::wrap>>},

    {"prmt.b32", lanewise_row<permute>},
    {"prmt.b32.f4e", decode_permute_mode<0x6543'5432'4321'3210>},
    {"prmt.b32.b4e", decode_permute_mode<0x0123'7012'6701'5670>},
    {"prmt.b32.rc8", decode_permute_mode<0x3333'2222'1111'0000>},
    {"prmt.b32.ecl", decode_permute_mode<0x3333'3222'3211'3210>},
    {"prmt.b32.ecr", decode_permute_mode<0x3210'2210'1110'0000>},
    {"prmt.b32.rc16", decode_permute_mode<0x3232'1010'3232'1010>},

    {"popc", lanewise_for<CountOnes, U32, U64>},
    {"clz", lanewise_for<CountLeadingZeros, U32, U64>},
    {"brev", lanewise_for<Reverse, U32, U64>},
    {"bfind", per_lane_for<FindHighest, U32, S32, U64, S64>},
    {"bfind.shiftamt", per_lane_for<FindShift, U32, S32, U64, S64>},
    {"fns.b32", per_lane_row<find_nth_set>},
    {"bfe", lanewise_for<ExtractField, U32, S32, U64, S64>},
    {"bfi", lanewise_for<InsertField, U32, U64>},
    {"bmsk.clamp.b32", lanewise_row<field_mask<Excess::clamp>>},
    {"bmsk.wrap.b32", per_lane_row<field_mask<Excess::wrap>>},
    {"szext.clamp.u32", per_lane_row<extend<Excess::clamp, U32>>},
    {"szext.clamp.s32", per_lane_row<extend<Excess::clamp, S32>>},
    {"szext.wrap.u32", per_lane_row<extend<Excess::wrap, U32>>},
    {"szext.wrap.s32", per_lane_row<extend<Excess::wrap, S32>>},
};

}  // namespace

InstructionFamily bit_instructions() { return {"Logic, shifts and bit fields", rows}; }

}  // namespace tilecheck::exec
