// The bits of each element type. This shares no code with the simulator's, so each checks the
// other.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tilecheck/properties/tensor.h"

namespace tilecheck::properties {

using Bits = std::uint64_t;

bool is_integer(Type type);
double decode(Type type, Bits bits);
// Rounds to nearest even. Integers and FP8 saturate, and a NaN has every bit set but its sign.
Bits encode(Type type, double value);

// An element of which every byte is this one.
inline Bits repeated(std::byte byte, std::size_t bytes) {
  return ~Bits{0} / 0xFF * static_cast<Bits>(byte) >> (64 - 8 * bytes);
}

Bits sign_bit(Type type);
// Of floating-point types.
Bits largest_finite(Type type);
Bits largest_subnormal(Type type);

// How many steps lie between two numbers, neither of them a NaN.
std::uint64_t ulps_between(Type type, Bits a, Bits b);

}  // namespace tilecheck::properties
