// JSON that tilecheck reads back. Paths and arguments may be any bytes, and must stay as they are.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "cli/files.h"
#include "cli/json_values.h"

namespace tilecheck::cli::campaign {

// These throw if the text or the field is not as expected.

inline json::value parse_json(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  return json::parse(json::string_view(text), {}, options);
}

inline json::value read_json(const std::filesystem::path& file) {
  return parse_json(read_text(file, SIZE_MAX));
}

inline std::string text_at(const json::value& object, const char* key) {
  return json::value_to<std::string>(object.at(key));
}

inline std::uint64_t number_at(const json::value& object, const char* key) {
  return object.at(key).to_number<std::uint64_t>();
}

// Empty if there is no such field.
inline const json::array& list_at(const json::value& object, const char* key) {
  static const json::array none;
  const json::value* const found = object.as_object().if_contains(key);
  return found != nullptr ? found->as_array() : none;
}

}  // namespace tilecheck::cli::campaign
