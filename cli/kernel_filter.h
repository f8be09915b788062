// Nsight Compute's --kernel-name.
#pragma once

#include <functional>
#include <string>

namespace tilecheck::cli {

// Takes a kernel's name as the PTX has it.
using KernelFilter = std::function<bool(const std::string&)>;

// From a function's exact name, or "regex:" and an expression to search its name for. Throws
// UsageError.
KernelFilter kernel_filter(const std::string& pattern);

}  // namespace tilecheck::cli
