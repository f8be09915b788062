#include "sim/exec/instructions/async/reductions.h"

#include <array>

#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;

bool exists(AtomicOperation operation, Type type) {
  switch (operation) {
    case AtomicOperation::add:
      return type != Type::s64;
    case AtomicOperation::inc:
    case AtomicOperation::dec:
      return type == Type::u32;
    case AtomicOperation::exch:
    case AtomicOperation::cas:
      return false;
    default:
      return true;
  }
}

// Whatever PTX's manual says, the copy engine adds f32 with subnormals, as shared memory does,
// unless a tensor map's type says otherwise.
std::optional<Combine> reduction_of(AtomicOperation operation, Type type, bool flushes) {
  const AtomicFunction function = atomic_function(operation, type, type != Type::f32 || flushes);
  if (function == nullptr || !exists(operation, type)) return std::nullopt;
  return Combine{function, ptx::bits_of(type) / 8, result_depends_on_order(operation, type)};
}

}  // namespace

void Combine::reduce(std::byte* target, const std::byte* source, std::size_t bytes) const {
  for (std::size_t at = 0; at < bytes; at += element_bytes) {
    std::uint64_t operand = 0;
    if (element_bytes == 4) {
      std::memcpy(&operand, source + at, 4);
    } else {
      std::memcpy(&operand, source + at, element_bytes);
    }
    function(target + at, operand, 0);
  }
}

std::optional<Combine> reduction_of(AtomicOperation operation, ElementType type) {
  using enum Type;
  constexpr std::array types{u8, u16, u32, s32, u64, s64, f16, f32, f32, f64, bf16, f32, f32};
  return reduction_of(operation, types.at(static_cast<unsigned>(type)),
                      type == ElementType::f32_ftz || type == ElementType::tf32_ftz);
}

Combine take_reduction(Decoder& d, Type type) {
  const auto reduction = reduction_of(take_atomic_operation(d), type, false);
  if (!reduction) Decoder::unsupported("this reduction does not exist for this type");
  return *reduction;
}

}  // namespace tilecheck::exec
