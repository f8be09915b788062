// The ops that move whole registers to and from memory.
#pragma once

#include <span>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/spaces/access.h"

namespace tilecheck::exec {

// Each lane's request.bytes are divided evenly among the registers: one of 1 or 2 bytes, extended
// with zeros; one, two or four words; or one or two doublewords. The request's kind says whether
// they are loaded or stored.
void emit_transfer(Decoder& decoder, AccessRequest request, Address address,
                   std::span<const Value> registers);

// One whole register to or from the current stack frame.
void emit_frame_transfer(Decoder& decoder, events::AccessKind kind, std::uint32_t offset,
                         Value value);

}  // namespace tilecheck::exec
