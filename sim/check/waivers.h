// Findings that a user has looked into, and accepts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/finding.h"

namespace tilecheck::check {

// An empty kernel or file, or a line of 0, matches any.
struct Waiver {
  Kind kind = Kind::race;
  std::string kernel{};  // in any of its spellings; * stands for any text
  std::string file{};    // the end of a path
  std::uint32_t line = 0;
  std::string reason{};
  std::uint32_t own_line = 0;  // in the file of waivers

  // Either access of the finding may match, at any depth of inlining.
  [[nodiscard]] bool matches(const Finding& finding) const;
};

// Both throw std::invalid_argument, naming the file and the line.
std::string read_waivers_text(const std::string& path);
std::vector<Waiver> parse_waivers(std::string_view toml, const std::string& file);

}  // namespace tilecheck::check
