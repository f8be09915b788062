#include "sim/check/kernel_names.h"

#include <boost/core/demangle.hpp>
#include <string_view>

namespace tilecheck::check {
namespace {

// Removes a balanced group of brackets from the end, if there is one.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += static_cast<int>(text[i] == close) - static_cast<int>(text[i] == open);
    if (depth == 0) return text.substr(0, i);
  }
  return text;
}

}  // namespace

std::string demangled(const std::string& symbol) {
  // Without the prefix, a C kernel named "f" would come out as "float".
  return symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
}

std::string qualified_name(const std::string& symbol) {
  const std::string full = demangled(symbol);
  std::string_view name = without_last_group(without_last_group(full, '(', ')'), '<', '>');
  if (name.starts_with("void ")) name.remove_prefix(name.find(' ') + 1);
  return std::string(name);
}

std::string function_name(const std::string& symbol) {
  const std::string name = qualified_name(symbol);
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace tilecheck::check
