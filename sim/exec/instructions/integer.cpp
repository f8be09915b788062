// Integer arithmetic. Whatever may overflow is computed unsigned, where it wraps.
#include <algorithm>
#include <limits>

#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/operation.h"

namespace tilecheck::exec {
namespace {

__extension__ using S128 = __int128;
__extension__ using U128 = unsigned __int128;

// The type of twice the width and the same signedness.
template <
    class T,
    class Signed =
        std::conditional_t<sizeof(T) == 2, S32, std::conditional_t<sizeof(T) == 4, S64, S128>>,
    class Unsigned =
        std::conditional_t<sizeof(T) == 2, U32, std::conditional_t<sizeof(T) == 4, U64, U128>>>
using Wide = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

template <class T>
struct Add {
  static T apply(T a, T b) { return to_lane(a) + to_lane(b); }
};

template <class T>
struct Subtract {
  static T apply(T a, T b) { return to_lane(a) - to_lane(b); }
};

template <class T>
struct Negate {
  static T apply(T a) { return 0 - to_lane(a); }
};

template <class T>
struct Absolute {
  static T apply(T a) { return a < T{0} ? Negate<T>::apply(a) : a; }
};

template <class T>
struct Minimum {
  static T apply(T a, T b) { return a < b ? a : b; }
};

template <class T>
struct Maximum {
  static T apply(T a, T b) { return a < b ? b : a; }
};

template <class T>
struct AddDistance {
  static T apply(T a, T b, T c) {
    return to_lane(c) + to_lane(std::max(a, b)) - to_lane(std::min(a, b));
  }
};

template <class T>
struct MultiplyLow {
  static T apply(T a, T b) { return to_lane(a) * to_lane(b); }
};

template <class T>
struct MultiplyWide {
  static Wide<T> apply(T a, T b) { return Wide<T>{a} * Wide<T>{b}; }
};

template <class T>
struct MultiplyHigh {
  static T apply(T a, T b) { return static_cast<T>(MultiplyWide<T>::apply(a, b) >> width_of<T>); }
};

// Bits [Shift, Shift + 32) of the product of two 24-bit numbers.
template <int Shift, class T>
T multiply_24(T a, T b) {
  const auto low_24 = [](T value) { return static_cast<T>(to_lane(value) << 8) >> 8; };
  return static_cast<T>(MultiplyWide<T>::apply(low_24(a), low_24(b)) >> Shift);
}

template <class T>
struct Multiply24Low {
  static T apply(T a, T b) { return multiply_24<0>(a, b); }
};

template <class T>
struct Multiply24High {
  static T apply(T a, T b) { return multiply_24<16>(a, b); }
};

template <template <class> class Multiply>
struct Accumulating {
  template <class T>
  struct Form {
    using Result = decltype(Multiply<T>::apply(0, 0));
    static Result apply(T a, T b, Result c) {
      return Add<Result>::apply(Multiply<T>::apply(a, b), c);
    }
  };
};

S32 saturated(S64 value) {
  return static_cast<S32>(
      std::clamp<S64>(value, std::numeric_limits<S32>::min(), std::numeric_limits<S32>::max()));
}
S32 add_saturated(S32 a, S32 b) { return saturated(S64{a} + b); }
S32 subtract_saturated(S32 a, S32 b) { return saturated(S64{a} - b); }
template <template <class> class Multiply>
S32 accumulate_saturated(S32 a, S32 b, S32 c) {
  return add_saturated(Multiply<S32>::apply(a, b), c);
}

// Rounds toward zero, and takes a divisor of 0 as 1.
template <class T>
T quotient(T a, T b) {
  using Unsigned = std::make_unsigned_t<T>;
  const Lane<T> dividend = static_cast<Unsigned>(Absolute<T>::apply(a));
  const Lane<T> divisor = static_cast<Unsigned>(b == 0 ? 1 : Absolute<T>::apply(b));
  Lane<T> magnitude = 0;
  if constexpr (sizeof(T) == 8) {
    magnitude = dividend / divisor;
  } else {
    // Hosts divide vectors only of floats. A double's rounding cannot reach the next integer.
    magnitude = static_cast<U32>(static_cast<double>(dividend) / static_cast<double>(divisor));
  }
  return (a < T{0}) != (b < T{0}) ? 0 - magnitude : magnitude;
}

// PTX leaves division by zero open. The H100 gives all ones, for the remainder too.
template <class T>
struct Divide {
  static T apply(T a, T b) { return b == 0 ? static_cast<T>(-1) : quotient(a, b); }
};

template <class T>
struct Remainder {
  static T apply(T a, T b) {
    const T rest = Subtract<T>::apply(a, MultiplyLow<T>::apply(quotient(a, b), b));
    return b == 0 ? static_cast<T>(-1) : rest;
  }
};

template <template <class> class Extremum>
struct Rectified {
  template <class T>
  struct Form {
    static T apply(T a, T b) { return Maximum<T>::apply(Extremum<T>::apply(a, b), 0); }
  };
};

template <template <class> class Operation, class T>
U32 packed(U32 a, U32 b) {
  return on_both_elements<16>(
      [](U32 x, U32 y) { return to_lane(Operation<T>::apply(from_lane<T>(x), from_lane<T>(y))); },
      a, b);
}

// The sum of c and the products of a's elements with b's bytes, from FirstByte on.
template <U32 Elements, U32 FirstByte>
U32 dot_product(U32 a, U32 b, U32 c, U32 a_sign, U32 b_sign) {
  constexpr U32 width = 32 / Elements;
  for (U32 i = 0; i < Elements; ++i) {
    const U32 x = (a >> (i * width)) & ((1U << width) - 1);
    const U32 y = (b >> ((FirstByte + i) * 8)) & 0xFF;
    c += ((x ^ a_sign) - a_sign) * ((y ^ b_sign) - b_sign);
  }
  return c;
}

template <U32 Elements, U32 FirstByte>
void decode_dot_product(Decoder& d) {
  const auto sign_bit = [&](U32 width) {
    return ptx::is_signed(take_type_among(d, {ptx::Type::u32, ptx::Type::s32})) ? 1U << (width - 1)
                                                                                : 0U;
  };
  const U32 a_sign = sign_bit(32 / Elements);
  emit_lanewise<dot_product<Elements, FirstByte>>(d, a_sign, sign_bit(8));
}

template <class T>
T sum_with_carry(T a, T b, U32 carry) {
  return a + b + (carry & 1);
}

template <class T>
U32 carry_out(T a, T b, U32 carry) {
  const T sum = sum_with_carry(a, b, carry);
  return static_cast<U32>(((a & b) | ((a | b) & ~sum)) >> (width_of<T> - 1));
}

template <class T>
T complement(T a) {
  return ~a;
}

enum class Chained : U8 { add, subtract, low_product, high_product };

// The H100 subtracts by adding the complement, so after a subtraction its flag means "no borrow".
// That shows only in a chain that mixes additions and subtractions.
template <class T>
void emit_chained(Decoder& d, Chained operation, bool reads_carry, bool writes_carry) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr ptx::Type type = ptx_type_of<T>();
  const bool multiplies = operation == Chained::low_product || operation == Chained::high_product;
  d.expect_operands(multiplies ? 4 : 3);
  Value a = d.read(1, type);
  Value b = d.read(2, type);
  if (multiplies) {
    Pipeline product(d, {a, b});
    if (operation == Chained::low_product) product.then<&MultiplyLow<Unsigned>::apply>();
    if (operation == Chained::high_product) product.then<&MultiplyHigh<T>::apply>();
    a = product.result();
    b = d.read(3, type);
  }
  if (operation == Chained::subtract) b = Pipeline(d, {b}).then<complement<Unsigned>>().result();

  const Value carry =
      reads_carry ? d.carry() : mode_operand(d, operation == Chained::subtract ? 1U : 0U);
  const Value next_carry = Pipeline(d, {a, b, carry}).then<carry_out<Unsigned>>().result();
  Pipeline(d, {a, b, carry}).then<sum_with_carry<Unsigned>>().write_to(d.write(0, type));
  if (writes_carry) d.emit_copy(d.carry(), next_carry);
}

// Rows for add.cc and its like have taken their .cc; for addc and its like it is optional.
template <Chained Operation, bool ReadsCarry>
void decode_chained(Decoder& d) {
  const bool writes_carry = !ReadsCarry || d.take("cc");
  visit_integer<U32, S32, U64, S64>(
      d.take_type(), [&]<class T>(T) { emit_chained<T>(d, Operation, ReadsCarry, writes_carry); });
}

constexpr std::string_view by_zero = "A divisor of 0 gives all ones, as on the H100";

constexpr InstructionRow rows[] = {
    {"add", for_each_width<Add>},
    {"sub", for_each_width<Subtract>},
    {"neg", for_each_width<Negate>},
    {"abs", lanewise_for<Absolute, S16, S32, S64>},
    {"min", for_each_integer<Minimum>},
    {"max", for_each_integer<Maximum>},
    {"div", for_each_integer<Divide>, by_zero},
    {"rem", for_each_integer<Remainder>, by_zero},
    {"sad", per_lane_for<AddDistance, U16, S16, U32, S32, U64, S64>},

    {"mul.lo", for_each_width<MultiplyLow>},
    {"mul.hi", for_each_integer<MultiplyHigh>},
    {"mul.wide", lanewise_for<MultiplyWide, U16, S16, U32, S32>},
    {"mad.lo", for_each_width<Accumulating<MultiplyLow>::Form>},
    {"mad.hi", per_lane_for<Accumulating<MultiplyHigh>::Form, U16, S16, U32, S32, U64, S64>},
    {"mad.wide", lanewise_for<Accumulating<MultiplyWide>::Form, U16, S16, U32, S32>},
    {"mul24.lo", lanewise_for<Multiply24Low, U32, S32>},
    {"mul24.hi", per_lane_for<Multiply24High, U32, S32>},
    {"mad24.lo", per_lane_for<Accumulating<Multiply24Low>::Form, U32, S32>},
    {"mad24.hi", per_lane_for<Accumulating<Multiply24High>::Form, U32, S32>},
    {"dp4a", decode_dot_product<4, 0>},
    {"dp2a.lo", decode_dot_product<2, 0>},
    {"dp2a.hi", decode_dot_product<2, 2>},

    {"add.sat.s32", per_lane_row<add_saturated>},
    {"sub.sat.s32", per_lane_row<subtract_saturated>},
    {"mad.hi.sat.s32", per_lane_row<accumulate_saturated<MultiplyHigh>>},
    {"mad24.hi.sat.s32", per_lane_row<accumulate_saturated<Multiply24High>>},
    {"min.relu.s32", lanewise_for<Rectified<Minimum>::Form, S32>},
    {"max.relu.s32", lanewise_for<Rectified<Maximum>::Form, S32>},

    {"add.u16x2", lanewise_row<packed<Add, U16>>},
    {"add.s16x2", lanewise_row<packed<Add, U16>>},
    {"min.u16x2", lanewise_row<packed<Minimum, U16>>},
    {"min.s16x2", lanewise_row<packed<Minimum, S16>>},
    {"max.u16x2", lanewise_row<packed<Maximum, U16>>},
    {"max.s16x2", lanewise_row<packed<Maximum, S16>>},
    {"min.relu.s16x2", lanewise_row<packed<Rectified<Minimum>::Form, S16>>},
    {"max.relu.s16x2", lanewise_row<packed<Rectified<Maximum>::Form, S16>>},

    {"add.cc", decode_chained<Chained::add, false>},
    {"addc", decode_chained<Chained::add, true>},
    {"sub.cc", decode_chained<Chained::subtract, false>},
    {"subc", decode_chained<Chained::subtract, true>},
    {"mad.lo.cc", decode_chained<Chained::low_product, false>},
    {"madc.lo", decode_chained<Chained::low_product, true>},
    {"mad.hi.cc", decode_chained<Chained::high_product, false>},
    {"madc.hi", decode_chained<Chained::high_product, true>},
};

}  // namespace

InstructionFamily integer_instructions() { return {"Integer arithmetic", rows}; }

}  // namespace tilecheck::exec
