// Zeroed host memory that costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilecheck::exec {

// The result is 256-byte aligned. Throws std::bad_alloc.
std::byte* allocate_pages(std::uint64_t bytes);
void release_pages(std::byte* pages, std::uint64_t bytes);

// The same with `margin` bytes of addresses on each side that nothing else will get. Retiring them
// frees the memory, and keeps all those addresses from being used again.
std::byte* allocate_isolated_pages(std::uint64_t bytes, std::uint64_t margin);
void retire_isolated_pages(std::byte* pages, std::uint64_t bytes, std::uint64_t margin);

class Pages {
 public:
  explicit Pages(std::uint64_t bytes) : data_(allocate_pages(bytes)), bytes_(bytes) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { release_pages(data_, bytes_); }

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::byte* data_;
  std::uint64_t bytes_;
};

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace tilecheck::exec
