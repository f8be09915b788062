// What the readers refuse, so that no input can exhaust the stack or the memory.
#pragma once

#include <cstdint>

namespace tilecheck::ptx::limits {

// PTX text, and one fatbin entry once decompressed.
inline constexpr std::uint64_t text_bytes = std::uint64_t{256} << 20;
inline constexpr std::uint64_t variable_bytes = std::uint64_t{1} << 38;
// Variables and branch targets that `name<N>` stands for, in one module. Registers are free.
inline constexpr std::uint64_t expanded_names = std::uint64_t{1} << 16;
// Scopes, braces, parentheses and unary operators inside one another; an array's dimensions.
inline constexpr unsigned nesting = 200;
inline constexpr std::uint64_t name_bytes = std::uint64_t{1} << 20;

}  // namespace tilecheck::ptx::limits
