// Modifiers and operands that several asynchronous instructions share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/events/access.h"
#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {

// Memory is sequentially consistent in the executor, so these change no value.
inline void take_order_and_scope(Decoder& d) {
  for (const char* modifier :
       {"weak", "relaxed", "acquire", "release", "cta", "cluster", "gpu", "sys"}) {
    d.take(modifier);
  }
}

inline void take_required(Decoder& d, std::string_view modifier) {
  if (!d.take(modifier)) Decoder::unsupported("it has no ." + std::string(modifier));
}

inline constexpr std::string_view completes_on_barrier = "mbarrier::complete_tx::bytes";

// Hands out an instruction's operands in order, since optional ones shift those that follow.
class OperandCursor {
 public:
  explicit OperandCursor(Decoder& decoder) : decoder_(decoder) {}

  const ptx::Operand& next() { return decoder_.operand(index_++); }
  Value address(AddressSpace space) { return decoder_.address_value(next(), space); }
  Value value(ptx::Type type) { return decoder_.read(next(), type); }
  Value value_if(bool present, ptx::Type type, std::uint64_t otherwise = 0) {
    return present ? value(type) : decoder_.constant(Decoder::storage_of(type), otherwise);
  }
  [[nodiscard]] std::size_t left() const { return decoder_.operand_count() - index_; }
  // The cache policy, which is always last.
  Value finish_with_policy() {
    const Value policy = value_if(decoder_.take("L2::cache_hint"), ptx::Type::b64);
    finish();
    return policy;
  }
  void finish() const { decoder_.expect_operands(index_); }

 private:
  Decoder& decoder_;
  std::size_t index_ = 0;
};

}  // namespace tilecheck::exec
