// How copied bytes meet those that are there: they replace them, or reduce element by element.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "sim/exec/spaces/atomic_operation.h"
#include "sim/exec/spaces/tensor_map.h"

namespace tilecheck::exec {

struct Combine {
  AtomicFunction function = nullptr;  // null to replace
  std::uint32_t element_bytes = 0;
  bool rounds = false;

  [[nodiscard]] bool reduces() const { return function != nullptr; }
  void operator()(std::byte* target, const std::byte* source, std::size_t bytes) const {
    if (reduces()) return reduce(target, source, bytes);
    std::memmove(target, source, bytes);
  }

 private:
  void reduce(std::byte* target, const std::byte* source, std::size_t bytes) const;
};

// Nothing for a pair that the hardware refuses.
std::optional<Combine> reduction_of(AtomicOperation operation, ElementType type);

// Takes the operation of an instruction that names its type.
Combine take_reduction(Decoder& d, ptx::Type type);

}  // namespace tilecheck::exec
