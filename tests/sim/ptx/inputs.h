// The files that the build makes for these tests, from sample.cu and dialect.ptx.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/ptx/parser.h"

namespace tilecheck::ptx {

inline std::string input(const std::string& name) {
  std::ifstream file(INPUT_FOLDER "/" + name, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::span<const std::byte> bytes_of(const std::string& text) {
  return std::as_bytes(std::span(text));
}

template <class Item>
const Item& named(const std::vector<Item>& items, const std::string& name) {
  return items.at(std::ranges::find(items, name, &Item::name) - items.begin());
}

// The message of the ReadError that `read` throws.
template <class Read>
std::string refusal(Read read) {
  try {
    read();
  } catch (const ReadError& error) {
    return error.what();
  }
  return "nothing was refused";
}

}  // namespace tilecheck::ptx
