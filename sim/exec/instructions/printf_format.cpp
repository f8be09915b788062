#include "sim/exec/instructions/printf_format.h"

#include <bit>
#include <cstdio>
#include <string_view>

#include "sim/exec/spaces/pages.h"

namespace tilecheck::exec {
namespace {

// As on a GPU, the host's own printf does the formatting.
template <class Argument>
void append(std::string& output, const std::string& specification, Argument argument) {
  const int length = std::snprintf(nullptr, 0, specification.c_str(), argument);
  if (length <= 0) return;
  const std::size_t start = output.size();
  output.resize(start + length);
  std::snprintf(&output[start], length + 1, specification.c_str(), argument);
}

bool is_one_of(char character, std::string_view set) {
  return set.find(character) != std::string_view::npos;
}

}  // namespace

std::string PrintfSource::string_at(std::uint64_t address) {
  if (address == 0) return "(null)";
  std::string text;
  while (const auto character = static_cast<char>(load(address++, 1))) text += character;
  return text;
}

int format_printf(PrintfSource& source, std::uint64_t format_address, std::uint64_t arguments,
                  std::string& output) {
  if (format_address == 0) return -1;
  const std::string format = source.string_at(format_address);
  int used = 0;
  const auto next_argument = [&](std::uint32_t bytes) {
    ++used;
    arguments = round_up(arguments, bytes) + bytes;
    return source.load(arguments - bytes, bytes);
  };
  for (const char* next = format.c_str(); *next != '\0';) {
    if (*next != '%') {
      output += *next++;
      continue;
    }
    const char* start = next++;
    std::string specification = "%";
    for (; is_one_of(*next, "-+ #0123456789.*"); ++next) {
      specification +=
          *next == '*' ? std::to_string(static_cast<int>(next_argument(4))) : std::string{*next};
    }
    std::string length;
    while (is_one_of(*next, "hlzjt")) length += *next++;
    const bool is_wide = !length.empty() && length[0] != 'h';
    const char conversion = *next;
    if (conversion != '\0') ++next;

    if (is_one_of(conversion, "diouxX") && is_wide) {
      append(output, specification + "ll" + conversion, static_cast<long long>(next_argument(8)));
    } else if (is_one_of(conversion, "diouxXc")) {
      if (length == "h" || length == "hh") specification += length;
      append(output, specification + conversion, static_cast<int>(next_argument(4)));
    } else if (is_one_of(conversion, "eEfFgGaA")) {
      append(output, specification + conversion, std::bit_cast<double>(next_argument(8)));
    } else if (conversion == 's') {
      append(output, specification + conversion, source.string_at(next_argument(8)).c_str());
    } else if (conversion == 'p') {
      append(output, specification + conversion, reinterpret_cast<void*>(next_argument(8)));
    } else if (conversion == '%') {
      output += '%';
    } else {
      output.append(start, next);
    }
  }
  return used;
}

}  // namespace tilecheck::exec
