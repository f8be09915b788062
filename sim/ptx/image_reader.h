// Bounds-checked reading of a binary image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "sim/ptx/parser.h"

namespace tilecheck::ptx {

[[noreturn]] inline void fail_at(std::string_view format, std::uint64_t offset,
                                 const std::string& message) {
  throw ReadError(std::string(format) + " byte " + std::to_string(offset) + ": " + message);
}

class ImageReader {
 public:
  ImageReader(std::string_view format, std::span<const std::byte> image)
      : format_(format), image_(image) {}

  [[nodiscard]] std::uint64_t size() const { return image_.size(); }

  [[nodiscard]] std::span<const std::byte> bytes(std::uint64_t offset, std::uint64_t count,
                                                 std::string_view what) const {
    if (offset > size() || count > size() - offset) {
      fail(offset, std::string(what) + " of " + std::to_string(count) +
                       " bytes runs past the end, at byte " + std::to_string(size()));
    }
    return image_.subspan(offset, count);
  }

  template <class T>
  [[nodiscard]] T read(std::uint64_t offset, std::string_view what) const {
    T value;
    std::memcpy(&value, bytes(offset, sizeof value, what).data(), sizeof value);
    return value;
  }

  [[noreturn]] void fail(std::uint64_t offset, const std::string& message) const {
    fail_at(format_, offset, message);
  }

 private:
  std::string_view format_;
  std::span<const std::byte> image_;
};

// For an image in this process, which need not be aligned.
template <class T>
T read_unbounded(const void* image) {
  T value;
  std::memcpy(&value, image, sizeof value);
  return value;
}

}  // namespace tilecheck::ptx
