#include "cli/kernel_filter.h"

#include <regex>
#include <string_view>

#include "cli/command.h"
#include "cli/text.h"

namespace tilecheck::cli {

KernelFilter kernel_filter(const std::string& pattern) {
  constexpr std::string_view prefix = "regex:";
  if (!pattern.starts_with(prefix)) {
    return [pattern](const std::string& symbol) { return function_name(symbol) == pattern; };
  }
  try {
    return [expression = std::regex(pattern.substr(prefix.size()))](const std::string& symbol) {
      return std::regex_search(function_name(symbol), expression);
    };
  } catch (const std::regex_error& error) {
    throw UsageError(std::string("not a regular expression: ") + error.what());
  }
}

}  // namespace tilecheck::cli
