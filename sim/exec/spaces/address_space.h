// What an address means in each of PTX's state spaces.
#pragma once

#include <cstdint>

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

// As on an H100, a shared address holds its block's rank in the cluster from bit 24 up, and a
// block's own memory starts after 1 KiB that the system keeps.
inline constexpr unsigned shared_rank_shift = 24;
inline constexpr std::uint32_t shared_offset_mask = (1U << shared_rank_shift) - 1;
inline constexpr std::uint32_t first_shared_offset = 1024;

}  // namespace tilecheck::exec
