// PTX text to a Module.
#pragma once

#include <stdexcept>
#include <string_view>

#include "sim/ptx/module.h"

namespace tilecheck::ptx {

// Unreadable PTX or an unreadable fatbin. The message gives the position.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws ReadError. Opcodes and modifiers are not judged here: a kernel that is never launched
// may contain anything.
Module parse(std::string_view text);

}  // namespace tilecheck::ptx
