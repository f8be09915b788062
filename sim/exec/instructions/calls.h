// What other parts of the executor need to know of calls.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/module.h"
#include "sim/exec/ops/step.h"

namespace tilecheck::exec {

// Where a call's arguments and results lie in the caller's frame.
struct CallSite {
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
};

// The host address of an offset in a lane's current frame.
std::byte* in_frame(const Warp& warp, unsigned lane, std::uint32_t offset);

// Starts a function: loads the parameters that it declares as registers.
void receive_register_parameters(Decoder& decoder);

}  // namespace tilecheck::exec
