// An instruction of tilecheck's own, which counts the threads that run it.
#pragma once

#include <string_view>

namespace tilecheck::ptx {

// Its one operand is the host address of a 64-bit counter, so no PTX text may be able to spell it.
inline constexpr std::string_view probe_opcode = "(probe)";

}  // namespace tilecheck::ptx
