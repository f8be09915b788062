// A kernel's name as people write it.
#pragma once

#include <string>

namespace tilecheck::check {

// "void ns::copy<4>(float const*, float*)" for a mangled name; any other is returned as it is.
std::string demangled(const std::string& symbol);

// "ns::copy", for the same name.
std::string qualified_name(const std::string& symbol);

// "copy".
std::string function_name(const std::string& symbol);

}  // namespace tilecheck::check
