#include "sim/ptx/types.h"

#include <array>
#include <cstddef>

namespace tilecheck::ptx {
namespace {

struct Description {
  std::string_view name;
  unsigned bits;
};

// In the order of Type.
// clang-format off
constexpr auto descriptions = std::to_array<Description>({
    {"pred", 1},
    {"b1", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
    {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"u16x2", 32},
    {"s4", 4}, {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64}, {"s16x2", 32},
    {"f16", 16}, {"f16x2", 32}, {"bf16", 16}, {"bf16x2", 32}, {"tf32", 32}, {"f32", 32}, {"f64", 64},
    {"e4m3", 8}, {"e5m2", 8}, {"e4m3x2", 16}, {"e5m2x2", 16},
    {"texref", 64},
});
// clang-format on
static_assert(descriptions.size() == static_cast<std::size_t>(Type::opaque) + 1);

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    if (descriptions[i].name == name) return static_cast<Type>(i);
  }
  if (name == "samplerref" || name == "surfref") return Type::opaque;
  return std::nullopt;
}

std::string_view name_of(Type type) { return descriptions[static_cast<std::size_t>(type)].name; }

unsigned bits_of(Type type) { return descriptions[static_cast<std::size_t>(type)].bits; }

bool is_signed(Type type) { return type >= Type::s4 && type <= Type::s64; }

bool is_float(Type type) { return type >= Type::f16 && type <= Type::e5m2x2; }

}  // namespace tilecheck::ptx
