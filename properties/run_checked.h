// Turns the simulator's findings into the failure of one test case.
#pragma once

#include <functional>

namespace tilecheck::properties {

// Calls `launch` and waits for the device. If the simulator found an error meanwhile, or CUDA
// reports one, throws std::runtime_error with its description and source line. The simulator then
// forgets the error, so the next case starts afresh and RapidCheck can shrink the input.
void run_checked(const std::function<void()>& launch);

}  // namespace tilecheck::properties
