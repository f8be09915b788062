// What the JSON and SARIF reports are both built with.
#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <string>
#include <string_view>

#include "cli/text.h"

namespace tilecheck::cli {

namespace json = boost::json;

template <typename Range, typename Convert>
json::array list(const Range& range, Convert convert) {
  json::array values;
  for (const auto& element : range) values.emplace_back(convert(element));
  return values;
}

inline json::value string_of(std::string_view text) { return json::string_view(text); }

inline std::string json_file_text(const json::object& object) {
  return valid_utf8(json::serialize(object)) + '\n';
}

}  // namespace tilecheck::cli
