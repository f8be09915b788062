#include "sim/check/waivers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "sim/check/kernel_names.h"
#include "sim/check/settings.h"
#include "sim/check/toml_file.h"

namespace tilecheck::check {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::size_t largest_file = 4 << 20;

// Unlike in a shell's patterns, the brackets of a C++ signature mean themselves.
bool fits(std::string_view pattern, std::string_view text) {
  const std::size_t first_star = pattern.find('*');
  if (first_star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, first_star))) return false;
  text.remove_prefix(first_star);
  pattern.remove_prefix(first_star + 1);
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

bool names_kernel(const std::string& pattern, const std::string& symbol) {
  return pattern.empty() || fits(pattern, symbol) || fits(pattern, demangled(symbol)) ||
         fits(pattern, qualified_name(symbol)) || fits(pattern, function_name(symbol));
}

bool names_file(const std::string& ending, const std::string& file) {
  const auto normal = [](const std::string& path) {
    return std::filesystem::path(path).lexically_normal().string();
  };
  const std::string path = normal(file);
  return ending.empty() || path == normal(ending) || path.ends_with('/' + normal(ending));
}

class Parser : TomlFile {
 public:
  Parser(std::string_view text, const std::string& file) : TomlFile(text, file, format_version) {}

  [[nodiscard]] std::vector<Waiver> parse() const {
    std::vector<Waiver> waivers;
    for (const auto& [key, node] : root()) {
      if (key.str() == "version") continue;
      const toml::array* list = node.as_array();
      if (key.str() != "waiver" || list == nullptr) {
        refuse(node, fmt::format("unexpected '{}'; each waiver starts with [[waiver]]", key.str()));
      }
      for (const toml::node& entry : *list) waivers.push_back(waiver_of(entry));
    }
    return waivers;
  }

 private:
  [[nodiscard]] Waiver waiver_of(const toml::node& entry) const {
    if (!entry.is_table()) refuse(entry, "each waiver starts with [[waiver]]");
    Waiver waiver{.own_line = entry.source().begin.line};
    for (const auto& [name, node] : *entry.as_table()) {
      const std::string_view key = name.str();
      if (key == "kind") {
        waiver.kind = kind_of(node);
      } else if (key == "kernel") {
        waiver.kernel = trimmed_text(node, key);
      } else if (key == "file") {
        waiver.file = trimmed_text(node, key);
      } else if (key == "reason") {
        waiver.reason = trimmed_text(node, key);
      } else if (key == "line") {
        waiver.line = node.value_exact<std::int64_t>() ? node.value_or(std::uint32_t{0}) : 0;
        if (waiver.line == 0) refuse(node, "line must be a whole number from 1, with no quotes");
      } else {
        refuse(
            node,
            fmt::format("unknown key '{}'; a waiver has kind, kernel, file, line and reason", key));
      }
    }
    for (const char* key : {"kind", "reason"}) {
      if (!entry.as_table()->contains(key)) refuse(entry, fmt::format("the waiver has no {}", key));
    }
    return waiver;
  }

  [[nodiscard]] Kind kind_of(const toml::node& node) const {
    const std::string name = trimmed_text(node, "kind");
    const std::optional<Kind> kind = kind_named(name);
    if (!kind) {
      refuse(node, fmt::format("there is no kind '{}'; choose one of {}", name,
                               format_checks(parse_checks("all"), ", ")));
    }
    return *kind;
  }

  [[nodiscard]] std::string trimmed_text(const toml::node& node, std::string_view key) const {
    const std::string& text = text_of(node, key);
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string::npos) refuse(node, fmt::format("{} must not be empty", key));
    return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
  }
};

}  // namespace

bool Waiver::matches(const Finding& finding) const {
  const auto is_named = [&](const std::string& symbol, const events::Site& site) {
    const auto is_here = [&](const events::SourceLine& place) {
      return (line == 0 || line == place.line) && names_file(file, place.file);
    };
    return names_kernel(kernel, symbol) &&
           ((file.empty() && line == 0) || std::ranges::any_of(site.lines, is_here));
  };
  return finding.kind == kind &&
         (is_named(finding.kernel, finding.site) ||
          (finding.other && is_named(finding.other->kernel, finding.other->site)));
}

std::string read_waivers_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(largest_file + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.eof()) {
    const std::string why = file ? "it is over 4 MiB" : std::generic_category().message(errno);
    throw std::invalid_argument(fmt::format("cannot read the waivers in {}: {}", path, why));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

std::vector<Waiver> parse_waivers(std::string_view toml, const std::string& file) {
  return Parser(toml, file).parse();
}

}  // namespace tilecheck::check
