// The numbers and strings that a trace is made of. docs/trace-records.md gives the format.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace tilecheck::stream {

// The bytes are not a trace. Its message says what is wrong with them.
class TraceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse(const char* why) {
  throw TraceError(why);
}

inline void require(bool holds, const char* otherwise) {
  if (!holds) refuse(otherwise);
}

// Small differences of either sign become small numbers.
constexpr std::uint64_t zigzag(std::uint64_t difference) {
  return difference << 1 ^ (0 - (difference >> 63));
}
constexpr std::uint64_t unzigzag(std::uint64_t number) { return number >> 1 ^ (0 - (number & 1)); }

inline constexpr std::size_t longest_number = 10;

// LEB128. There must be room for the longest.
inline std::byte* put_number(std::byte* to, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *to++ = static_cast<std::byte>(number | 0x80);
  *to++ = static_cast<std::byte>(number);
  return to;
}

// Writer and Reader have the same `field` and `list`, so that one function describes a record for
// both.
class Writer {
 public:
  void number(std::uint64_t value) { commit(put_number(room(longest_number), value)); }
  void append(std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  template <class Number>
  void field(Number value, Number /*most*/ = {}) {
    number(static_cast<std::uint64_t>(value));
  }
  void field(float value) { number(std::bit_cast<std::uint32_t>(value)); }
  void field(const std::string& text) {
    number(text.size());
    append(std::as_bytes(std::span(text)));
  }
  template <class Item, class Visit>
  void list(const std::vector<Item>& items, Visit visit) {
    number(items.size());
    for (const Item& item : items) visit(item);
  }

  // For hot loops: where to write at most `bytes` more, and then where they ended.
  std::byte* room(std::size_t bytes) {
    if (storage_.size() - size_ < bytes) storage_.resize(2 * size_ + bytes);
    return storage_.data() + size_;
  }
  void commit(const std::byte* end) { size_ = end - storage_.data(); }

  [[nodiscard]] std::span<const std::byte> bytes() const { return {storage_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  std::vector<std::byte> storage_;
  std::size_t size_ = 0;
};

// Throws TraceError.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  std::uint64_t number() {
    if (next_ != end_ && *next_ < std::byte{0x80}) return static_cast<std::uint64_t>(*next_++);
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(next_ != end_ && shift < 64, "a number does not end");
      const auto byte = static_cast<std::uint64_t>(*next_++);
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
  }
  // Of things that take a byte or more each.
  std::size_t count() {
    const std::uint64_t value = number();
    require(value <= left(), "a list is longer than its record");
    return value;
  }

  template <class Number>
  void field(Number& value, Number most = std::numeric_limits<Number>::max()) {
    const std::uint64_t read = number();
    require(read <= static_cast<std::uint64_t>(most), "a number is out of range");
    value = static_cast<Number>(read);
  }
  void field(float& value) {
    std::uint32_t bits = 0;
    field(bits);
    value = std::bit_cast<float>(bits);
  }
  void field(std::string& text) {
    const std::size_t size = count();
    text.assign(reinterpret_cast<const char*>(next_), size);
    next_ += size;
  }
  template <class Item, class Visit>
  void list(std::vector<Item>& items, Visit visit) {
    items.clear();
    for (std::size_t size = count(); size != 0; --size) visit(items.emplace_back());
  }

  [[nodiscard]] std::size_t left() const { return end_ - next_; }

 private:
  const std::byte* next_;
  const std::byte* end_;
};

}  // namespace tilecheck::stream
