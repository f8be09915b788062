// PTX's fundamental types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilecheck::ptx {

enum class Space : std::uint8_t { global, constant, shared, local, param };

// clang-format off
enum class Type : std::uint8_t {
  pred,
  b1, b8, b16, b32, b64, b128,
  u4, u8, u16, u32, u64, u16x2,
  s4, s8, s16, s32, s64, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64,
  e4m3, e5m2, e4m3x2, e5m2x2,
  opaque,  // .texref, .samplerref and .surfref
};
// clang-format on

// Names have no leading dot.
std::optional<Type> type_named(std::string_view name);
std::string_view name_of(Type type);
// A predicate has 1 bit; tf32 has 32.
unsigned bits_of(Type type);
// The scalar types s4 to s64.
bool is_signed(Type type);
// Every floating-point type, packed ones too.
bool is_float(Type type);

}  // namespace tilecheck::ptx
