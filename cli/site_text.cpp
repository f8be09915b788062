#include "cli/site_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "cli/files.h"

namespace tilecheck::cli {

namespace fs = std::filesystem;

std::string source_text(const events::SourceLine& place) {
  constexpr std::size_t longest = 200;
  std::istringstream source(read_text(place.file));
  std::string line;
  for (std::uint32_t number = 0; number < place.line; ++number) {
    if (!std::getline(source, line)) return {};
  }
  const std::size_t first = line.find_first_not_of(" \t\r");
  if (first == std::string::npos) return {};
  const std::size_t length = line.find_last_not_of(" \t\r") + 1 - first;
  return line.substr(first, std::min(length, longest));
}

std::string short_path(const std::string& file) {
  std::error_code ignored;
  const fs::path path = fs::path(file).lexically_normal();
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

std::string describe_site(const events::Site& site) {
  std::string text;
  for (const events::SourceLine& place : site.lines) {
    text += fmt::format("  {} {}:{}\n", text.empty() ? "at" : "inlined at", short_path(place.file),
                        place.line);
    if (const std::string source = source_text(place); !source.empty()) {
      text += fmt::format("  {:>6} | {}\n", place.line, source);
    }
  }
  if (!site.instruction.empty() && site.ptx_line == 0) {
    text += fmt::format("  in {}\n", site.instruction);
  } else if (!site.instruction.empty()) {
    text +=
        fmt::format("  instruction {}, on line {} of the PTX{}\n", site.instruction, site.ptx_line,
                    site.lines.empty() ? " (compile with -lineinfo for source lines)" : "");
  }
  return text;
}

}  // namespace tilecheck::cli
