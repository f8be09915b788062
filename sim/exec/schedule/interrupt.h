// Stopping a launch from outside, as Ctrl-C does.
#pragma once

#include <atomic>

namespace tilecheck::exec {

// While it is set, a launch stops at the end of its round. A signal handler may set it.
std::atomic<bool>& interrupt_flag();

}  // namespace tilecheck::exec
