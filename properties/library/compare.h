// Whether one set of an output's elements is close enough to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "properties/library/storage.h"

namespace tilecheck::properties {

struct Element {
  std::int64_t flat = 0;
  Bits bits = 0;
};
using Elements = std::vector<Element>;

// Those in use, from the tensor's `host` or its `results`. Unordered segments are sorted.
Elements elements_of(const Storage& tensor, const HostBytes& copy);

struct Mismatch {
  std::vector<std::size_t> places;  // in both lists
  std::string summary;              // of a failed calc_diff
};

// The lists have one length.
Mismatch compare(Type type, const Elements& actual, const Elements& expected,
                 const Tolerance& tolerance);

// "1.5 (0x3fc0)"
std::string value_text(Type type, Bits bits);

}  // namespace tilecheck::properties
