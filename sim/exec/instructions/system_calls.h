// The functions that the driver supplies to kernels: printf, assert, malloc and free.
#pragma once

#include <string_view>

#include "sim/exec/instructions/calls.h"

namespace tilecheck::exec {

// Any other function without a body is unsupported.
void emit_system_call(Decoder& decoder, std::string_view name, const CallSite& site);

}  // namespace tilecheck::exec
