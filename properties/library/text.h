// Text for failures. Users link this library, so it asks them for no formatting library.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace tilecheck::properties {

template <class... Part>
std::string text(const Part&... parts) {
  std::ostringstream stream;
  stream.precision(9);
  (stream << ... << parts);
  return stream.str();
}

// Of the environment; empty if it is not set.
inline std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// "[2, 3]"
inline std::string bracketed(const std::vector<std::int64_t>& numbers) {
  std::string list;
  for (const std::int64_t number : numbers) list += text(list.empty() ? "" : ", ", number);
  return '[' + list + ']';
}

// The description cannot be used, whatever the kernel does.
struct Invalid : std::logic_error {
  using std::logic_error::logic_error;
};

// The case breaks one of the description's assumptions.
struct Discarded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tilecheck::properties
