#include "sim/check/toml_file.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace tilecheck::check {

TomlFile::TomlFile(std::string_view text, std::string name, std::int64_t newest_version)
    : name_(std::move(name)) {
  try {
    root_ = toml::parse(text);
  } catch (const toml::parse_error& error) {
    refuse(error.source(), error.description());
  }
  const toml::node* const node = root_.get("version");
  if (node == nullptr) return;
  const std::int64_t version = node->value_exact<std::int64_t>().value_or(0);
  if (version < 1) refuse(*node, "version must be a whole number from 1, with no quotes");
  if (version > newest_version) {
    refuse(*node, fmt::format("version {} needs a newer tilecheck", version));
  }
}

const std::string& TomlFile::text_of(const toml::node& node, std::string_view key) const {
  if (!node.is_string()) refuse(node, fmt::format("{} must be text in quotes", key));
  return node.as_string()->get();
}

void TomlFile::refuse(const toml::node& node, std::string_view why) const {
  refuse(node.source(), why);
}

void TomlFile::refuse(const toml::source_region& place, std::string_view why) const {
  throw std::invalid_argument(fmt::format("{}:{}: {}", name_, place.begin.line, why));
}

}  // namespace tilecheck::check
