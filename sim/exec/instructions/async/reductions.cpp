#include "sim/exec/instructions/async/reductions.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "sim/exec/decoder.h"
#include "sim/numerics/convert.h"

namespace tilecheck::exec {
namespace {

using numerics::f32;
using numerics::f64;
using numerics::Format;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

template <class T, auto Function>
void each(std::byte* target, const std::byte* source, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(T)) {
    T old;
    T value;
    std::memcpy(&old, target + at, sizeof(T));
    std::memcpy(&value, source + at, sizeof(T));
    const auto result = static_cast<T>(Function(old, value));
    std::memcpy(target + at, &result, sizeof(T));
  }
}

uint32_t increment(uint32_t old, uint32_t limit) { return old >= limit ? 0 : old + 1; }
uint32_t decrement(uint32_t old, uint32_t limit) {
  return old == 0 || old > limit ? limit : old - 1;
}

// The sum of two halves is a float that rounds to the half as the exact sum would.
template <Format Half>
uint32_t add_half(uint16_t a, uint16_t b) {
  return numerics::narrow<Half>(numerics::widen<Half>(a) + numerics::widen<Half>(b));
}

// A number beats a NaN, and -0 is below +0.
template <Format Half, bool Larger>
uint32_t pick_half(uint16_t a, uint16_t b) {
  if (Half.is_nan(a)) return Half.is_nan(b) ? Half.nan() : b;
  if (Half.is_nan(b)) return a;
  const auto order = [](uint16_t bits) {
    return Half.is_negative(bits) ? 0x7FFF - bits : int{bits};
  };
  return (order(a) > order(b)) == Larger ? a : b;
}

// Whatever PTX's manual says, only the .ftz types of a tensor map flush.
template <bool Flushes>
uint32_t add_float(uint32_t a, uint32_t b) {
  const auto flush = [](uint32_t bits) { return Flushes ? f32.flush(bits) : bits; };
  const auto sum =
      std::bit_cast<uint32_t>(std::bit_cast<float>(flush(a)) + std::bit_cast<float>(flush(b)));
  return f32.is_nan(sum) ? f32.nan() : flush(sum);
}

// A NaN passes through unchanged, even a signalling one.
uint64_t add_double(uint64_t old, uint64_t value) {
  constexpr uint64_t invalid = 0xFFF8000000000000;
  if (f64.is_nan(value)) return value;
  if (f64.is_nan(old)) return old;
  const auto sum =
      std::bit_cast<uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(value));
  return f64.is_nan(sum) ? invalid : sum;
}

template <class T>
Combine of_integers(Reduction reduction) {
  using Bits = std::make_unsigned_t<T>;
  constexpr bool is_u32 = std::is_same_v<T, uint32_t>;
  switch (reduction) {
    case Reduction::add:
      return std::is_same_v<T, std::int64_t> ? nullptr : each<Bits, std::plus{}>;
    case Reduction::min:
      return each<T, [](T a, T b) { return std::min(a, b); }>;
    case Reduction::max:
      return each<T, [](T a, T b) { return std::max(a, b); }>;
    case Reduction::inc:
      return is_u32 ? each<uint32_t, increment> : nullptr;
    case Reduction::dec:
      return is_u32 ? each<uint32_t, decrement> : nullptr;
    case Reduction::and_:
      return each<uint32_t, std::bit_and{}>;
    case Reduction::or_:
      return each<uint32_t, std::bit_or{}>;
    case Reduction::xor_:
      return each<uint32_t, std::bit_xor{}>;
  }
  return nullptr;
}

template <Format Half>
Combine of_halves(Reduction reduction) {
  if (reduction == Reduction::add) return each<uint16_t, add_half<Half>>;
  if (reduction == Reduction::min) return each<uint16_t, pick_half<Half, false>>;
  if (reduction == Reduction::max) return each<uint16_t, pick_half<Half, true>>;
  return nullptr;
}

ElementType element_type(ptx::Type type) {
  switch (type) {
    case ptx::Type::b32:
    case ptx::Type::u32:
      return ElementType::u32;
    case ptx::Type::b64:
    case ptx::Type::u64:
      return ElementType::u64;
    case ptx::Type::s32:
      return ElementType::s32;
    case ptx::Type::s64:
      return ElementType::s64;
    case ptx::Type::f16:
      return ElementType::f16;
    case ptx::Type::bf16:
      return ElementType::bf16;
    case ptx::Type::f32:
      return ElementType::f32;
    case ptx::Type::f64:
      return ElementType::f64;
    default:
      return ElementType::invalid;
  }
}

}  // namespace

Combine combiner(Reduction reduction, ElementType type) {
  const auto only_add = [reduction](Combine add) {
    return reduction == Reduction::add ? add : nullptr;
  };
  switch (type) {
    case ElementType::u32:
      return of_integers<uint32_t>(reduction);
    case ElementType::s32:
      return of_integers<std::int32_t>(reduction);
    case ElementType::u64:
      return of_integers<uint64_t>(reduction);
    case ElementType::s64:
      return of_integers<std::int64_t>(reduction);
    case ElementType::f16:
      return of_halves<numerics::f16>(reduction);
    case ElementType::bf16:
      return of_halves<numerics::bf16>(reduction);
    case ElementType::f32:
    case ElementType::tf32:
      return only_add(each<uint32_t, add_float<false>>);
    case ElementType::f32_ftz:
    case ElementType::tf32_ftz:
      return only_add(each<uint32_t, add_float<true>>);
    case ElementType::f64:
      return only_add(each<uint64_t, add_double>);
    default:
      return nullptr;
  }
}

void overwrite(std::byte* target, const std::byte* source, std::size_t bytes) {
  std::memmove(target, source, bytes);
}

Reduction take_reduction(Decoder& d) {
  using enum Reduction;
  const auto reduction = d.take_choice<Reduction>({{"add", add},
                                                   {"min", min},
                                                   {"max", max},
                                                   {"inc", inc},
                                                   {"dec", dec},
                                                   {"and", and_},
                                                   {"or", or_},
                                                   {"xor", xor_}});
  if (!reduction) Decoder::unsupported("it names no reduction");
  return *reduction;
}

Combine take_combiner(Decoder& d, ptx::Type type) {
  const Combine combine = combiner(take_reduction(d), element_type(type));
  if (combine == nullptr) Decoder::unsupported("this reduction does not exist for this type");
  return combine;
}

}  // namespace tilecheck::exec
