// A TOML file that a user wrote, whose errors name their line.
#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace tilecheck::check {

// Everything here throws std::invalid_argument.
class TomlFile {
 public:
  // Refuses a `version` above `newest_version`. With none, the file is of version 1.
  TomlFile(std::string_view text, std::string name, std::int64_t newest_version);

  [[nodiscard]] const toml::table& root() const { return root_; }
  [[nodiscard]] const std::string& text_of(const toml::node& node, std::string_view key) const;
  [[noreturn]] void refuse(const toml::node& node, std::string_view why) const;

 private:
  [[noreturn]] void refuse(const toml::source_region& place, std::string_view why) const;

  std::string name_;
  toml::table root_;
};

}  // namespace tilecheck::check
