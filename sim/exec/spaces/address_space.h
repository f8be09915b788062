// What an address means in each of PTX's state spaces.
#pragma once

#include <cstdint>

#include "sim/events/access.h"

namespace tilecheck::exec {

enum class AddressSpace : std::uint8_t {
  generic,
  global,
  constant,
  shared,          // .shared and .shared::cta
  cluster_shared,  // .shared::cluster
  local,
};

// These spaces have 32-bit addresses.
constexpr bool is_narrow(AddressSpace space) { return space >= AddressSpace::shared; }

// Global and constant addresses are generic as they stand. The other spaces, and functions, have
// windows of 2^32 bytes between the host's addresses and the device's.
inline constexpr std::uint64_t shared_window = std::uint64_t{0x8000} << 32;
inline constexpr std::uint64_t local_window = std::uint64_t{0x8001} << 32;
inline constexpr std::uint64_t function_window = std::uint64_t{0x8002} << 32;

constexpr bool in_window(std::uint64_t window, std::uint64_t address) {
  return (address >> 32) == (window >> 32);
}

// None is 0, even in its low 32 bits.
constexpr std::uint64_t function_address(std::uint32_t function) {
  return function_window + (std::uint64_t{function} + 1) * 16;
}
constexpr std::uint64_t function_at(std::uint64_t address) {
  return address % 16 == 0 ? (address - function_window) / 16 - 1 : ~std::uint64_t{0};
}

using events::first_shared_offset;
using events::shared_offset_mask;
using events::shared_rank_shift;

}  // namespace tilecheck::exec
