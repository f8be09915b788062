// The counting instruction of sim/ptx/probe.h.
#pragma once

#include <atomic>
#include <bit>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/ops/handler.h"
#include "sim/ptx/probe.h"

namespace tilecheck::exec {

inline void count_threads(const Step& step) {
  std::atomic_ref(*std::bit_cast<std::uint64_t*>(step.op.immediate))
      .fetch_add(std::popcount(step.lanes), std::memory_order_relaxed);
}

inline void decode_probe(Decoder& decoder) {
  decoder.emit(handler<count_threads>, {}, {}).with_immediate(Decoder::integer(decoder.operand(0)));
}

}  // namespace tilecheck::exec
