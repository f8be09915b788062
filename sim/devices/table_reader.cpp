#include "sim/devices/table_reader.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sim/devices/profile.h"

namespace tilecheck::devices {

struct TableReader::Document {
  std::string file;
  toml::table root;
  std::vector<toml::table> fallbacks;
  std::map<std::string, toml::table> overrides;  // each has one entry, "value"
  std::set<std::string> known;
  std::vector<std::string> missing;

  [[noreturn]] void refuse(const toml::node& node, std::string_view key,
                           std::string_view why) const {
    if (overrides.contains(std::string(key))) throw ProfileError(fmt::format("{}: {}", key, why));
    throw ProfileError(fmt::format("{}:{}: {}: {}", file, node.source().begin.line, key, why));
  }

  const toml::node* find(const std::string& key) {
    known.insert(key);
    if (overrides.contains(key)) return overrides.at(key).get("value");
    const toml::node* node = root.at_path(key).node();
    for (const toml::table& fallback : fallbacks) {
      if (node == nullptr) node = fallback.at_path(key).node();
    }
    if (node == nullptr) missing.push_back(key);
    return node;
  }

  [[nodiscard]] std::uint64_t number(const toml::node& node, std::string_view key,
                                     std::uint64_t least, std::uint64_t most) const {
    const auto value = node.value_exact<std::int64_t>();
    if (!value || std::cmp_less(*value, least) || std::cmp_greater(*value, most)) {
      refuse(node, key, fmt::format("must be an integer from {} to {}", least, most));
    }
    return static_cast<std::uint64_t>(*value);
  }

  void refuse_unknown_keys(const toml::table& table, const std::string& prefix) const {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      if (known.contains(key)) continue;
      const auto is_inside = [&](const std::string& other) { return other.starts_with(key + '.'); };
      if (node.is_table() && std::ranges::any_of(known, is_inside)) {
        refuse_unknown_keys(*node.as_table(), key + '.');
        continue;
      }
      const auto absent = std::ranges::find_if(
          missing, [&](const std::string& other) { return other.starts_with(prefix); });
      refuse(node, key,
             absent == missing.end() ? "unknown key"
                                     : fmt::format("unknown key, and {} is missing", *absent));
    }
  }
};

TableReader::TableReader(std::string_view toml, std::string file)
    : document_(std::make_unique<Document>()) {
  document_->file = std::move(file);
  try {
    document_->root = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    throw ProfileError(
        fmt::format("{}:{}: {}", document_->file, error.source().begin.line, error.description()));
  }
}

TableReader::~TableReader() = default;

bool TableReader::has(const std::string& key) const {
  return document_->root.at_path(key).node() != nullptr;
}

void TableReader::fall_back_on(std::string_view toml) {
  document_->fallbacks.push_back(toml::parse(toml));
}

void TableReader::override_with(const std::string& key, const std::string& value) {
  try {
    document_->overrides[key] = toml::parse("value = " + value);
  } catch (const toml::parse_error&) {
    throw ProfileError(fmt::format("{}: '{}' is not a value in TOML", key, value));
  }
}

std::string TableReader::text(const std::string& key) {
  const toml::node* node = document_->find(key);
  if (node == nullptr) return {};
  if (!node->is_string()) document_->refuse(*node, key, "must be a string");
  return node->as_string()->get();
}

std::uint64_t TableReader::number(const std::string& key, std::uint64_t least, std::uint64_t most) {
  const toml::node* node = document_->find(key);
  return node != nullptr ? document_->number(*node, key, least, most) : least;
}

double TableReader::real(const std::string& key, double least, double most) {
  const toml::node* node = document_->find(key);
  if (node == nullptr) return least;
  const double value = node->is_number() ? node->value_or(least - 1) : least - 1;
  if (value >= least && value <= most) return value;
  document_->refuse(*node, key, fmt::format("must be a number from {} to {}", least, most));
}

std::vector<std::uint32_t> TableReader::numbers(const std::string& key, std::uint32_t least,
                                                std::uint32_t most) {
  const toml::node* node = document_->find(key);
  if (node == nullptr) return {};
  const toml::array* list = node->as_array();
  if (list == nullptr || list->empty()) document_->refuse(*node, key, "must be a list of integers");
  std::vector<std::uint32_t> values;
  for (const toml::node& element : *list) {
    values.push_back(static_cast<std::uint32_t>(document_->number(element, key, least, most)));
  }
  return values;
}

void TableReader::check_keys() const {
  for (const auto& [key, value] : document_->overrides) {
    if (!document_->known.contains(key)) document_->refuse(value, key, "unknown key");
  }
  document_->refuse_unknown_keys(document_->root, "");
  if (document_->missing.empty()) return;
  const std::string& key = document_->missing.front();
  const toml::node* table = document_->root.get(key.substr(0, key.find('.')));
  document_->refuse(table != nullptr ? *table : document_->root, key, "missing");
}

void TableReader::require(bool holds, const std::string& key, std::string_view rule) const {
  if (holds) return;
  const toml::node* node = document_->root.at_path(key).node();
  document_->refuse(node != nullptr ? *node : document_->root, key, rule);
}

}  // namespace tilecheck::devices
