// The address of a kernel's parameter, which Triton keeps in 32 bits.
#pragma once

#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {

// The generic address, from an operand of either width.
Value parameter_address(Decoder& decoder, const ptx::Operand& operand);

}  // namespace tilecheck::exec
