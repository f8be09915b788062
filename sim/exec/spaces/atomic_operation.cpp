#include "sim/exec/spaces/atomic_operation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sim/exec/decode/decoder.h"
#include "sim/numerics/convert.h"

namespace tilecheck::exec {
namespace {

using numerics::Format;
using enum AtomicOperation;

template <class T, auto Combine>
std::uint64_t update(std::byte* memory, std::uint64_t operand, std::uint64_t replacement) {
  T old;
  std::memcpy(&old, memory, sizeof old);
  const auto result =
      static_cast<T>(Combine(old, static_cast<T>(operand), static_cast<T>(replacement)));
  std::memcpy(memory, &result, sizeof result);
  return static_cast<std::make_unsigned_t<T>>(old);
}

template <class T, AtomicOperation Operation>
T combine_integers(T old, T operand, T replacement) {
  using Unsigned = std::make_unsigned_t<T>;
  switch (Operation) {
    case add:
      return static_cast<T>(static_cast<Unsigned>(old) + static_cast<Unsigned>(operand));
    case min:
      return std::min(old, operand);
    case max:
      return std::max(old, operand);
    case and_:
      return old & operand;
    case or_:
      return old | operand;
    case xor_:
      return old ^ operand;
    case inc:
      return old >= operand ? 0 : old + 1;
    case dec:
      return old == 0 || old > operand ? operand : old - 1;
    case exch:
      return operand;
    case cas:
      return old == operand ? replacement : old;
  }
  return old;
}

template <class T>
AtomicFunction integer_function(AtomicOperation operation) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    constexpr AtomicFunction functions[] = {
        update<T, combine_integers<T, AtomicOperation{Index}>>...};
    return functions[static_cast<std::size_t>(operation)];
  }(std::make_index_sequence<static_cast<std::size_t>(cas) + 1>{});
}

template <bool Flush>
std::uint32_t add_f32(std::uint32_t a, std::uint32_t b, std::uint32_t /*replacement*/) {
  const auto flushed = [](std::uint32_t bits) { return Flush ? numerics::f32.flush(bits) : bits; };
  const float sum = std::bit_cast<float>(flushed(a)) + std::bit_cast<float>(flushed(b));
  return std::isnan(sum) ? numerics::f32.nan() : flushed(std::bit_cast<std::uint32_t>(sum));
}

// Of two NaNs, global memory keeps the operand's payload and shared memory its own. Global memory
// leaves a signalling NaN as it is.
template <bool Global>
std::uint64_t add_f64(std::uint64_t old, std::uint64_t operand, std::uint64_t /*replacement*/) {
  for (const std::uint64_t bits : {Global ? operand : old, Global ? old : operand}) {
    if (numerics::f64.is_nan(bits)) return Global ? bits : bits | numerics::f64.min_normal() / 2;
  }
  return std::bit_cast<std::uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(operand));
}

template <Format Half, AtomicOperation Operation>
std::uint32_t combine_halves(std::uint32_t a, std::uint32_t b) {
  const float x = numerics::widen<Half>(a);
  const float y = numerics::widen<Half>(b);
  // f32 has over twice the bits of either format, so rounding twice does no harm.
  if (Operation == add) return numerics::narrow<Half>(x + y);
  if (x == y) return (Operation == min ? a | b : a & b) & 0xFFFF;  // -0 is less than +0
  // A number beats a NaN. std::fmin would let a signalling one win.
  return numerics::narrow<Half>(std::isnan(y) || (Operation == min ? x < y : x > y) ? x : y);
}

template <class T, Format Half, AtomicOperation Operation>
std::uint32_t combine_packed(T a, T b, T /*replacement*/) {
  const std::uint32_t low = combine_halves<Half, Operation>(a, b);
  return sizeof(T) == 2 ? low : low | combine_halves<Half, Operation>(a >> 16, b >> 16) << 16;
}

template <class T, Format Half>
AtomicFunction half_function(AtomicOperation operation) {
  if (operation == add) return update<T, combine_packed<T, Half, add>>;
  if (operation == min) return update<T, combine_packed<T, Half, min>>;
  return operation == max ? update<T, combine_packed<T, Half, max>> : nullptr;
}

}  // namespace

AtomicOperation take_atomic_operation(Decoder& decoder) {
  const auto operation = decoder.take_choice<AtomicOperation>({{"add", add},
                                                               {"min", min},
                                                               {"max", max},
                                                               {"and", and_},
                                                               {"or", or_},
                                                               {"xor", xor_},
                                                               {"inc", inc},
                                                               {"dec", dec},
                                                               {"exch", exch},
                                                               {"cas", cas}});
  if (!operation) Decoder::unsupported("its operation is missing or unknown");
  return *operation;
}

AtomicFunction atomic_function(AtomicOperation operation, ptx::Type type, bool in_global_memory) {
  using enum ptx::Type;
  switch (type) {
    case b16:
      return operation == cas ? update<std::uint16_t, combine_integers<std::uint16_t, cas>>
                              : nullptr;
    case b32:
    case u32:
      return integer_function<std::uint32_t>(operation);
    case s32:
      return integer_function<std::int32_t>(operation);
    case b64:
    case u64:
      return integer_function<std::uint64_t>(operation);
    case s64:
      return integer_function<std::int64_t>(operation);
    case f16:
      return half_function<std::uint16_t, numerics::f16>(operation);
    case f16x2:
      return half_function<std::uint32_t, numerics::f16>(operation);
    case bf16:
      return half_function<std::uint16_t, numerics::bf16>(operation);
    case bf16x2:
      return half_function<std::uint32_t, numerics::bf16>(operation);
    case f32:
      if (operation != add) return nullptr;
      return in_global_memory ? update<std::uint32_t, add_f32<true>>
                              : update<std::uint32_t, add_f32<false>>;
    case f64:
      if (operation != add) return nullptr;
      return in_global_memory ? update<std::uint64_t, add_f64<true>>
                              : update<std::uint64_t, add_f64<false>>;
    default:
      return nullptr;
  }
}

}  // namespace tilecheck::exec
