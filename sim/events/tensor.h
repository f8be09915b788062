// The shape of a tensor that a program has named.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilecheck::events {

struct ByteRange {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t size = 1) const {
    const std::uint64_t offset = address - base;
    return offset < bytes && size <= bytes - offset;
  }
  // 0 for an address inside.
  [[nodiscard]] std::uint64_t distance_to(std::uint64_t address) const;
};

// Bytes of its range that belong to no element are its padding.
struct Tensor : ByteRange {
  struct Dimension {
    std::uint64_t extent = 0;
    std::uint64_t stride = 0;  // in elements
  };

  std::string name{};
  std::uint64_t element_bytes = 1;
  std::vector<Dimension> dimensions{};  // none if it is only a range of bytes, with no padding
  bool bounded = false;  // kernels may reach nothing in its allocation but named tensors
  bool read_only = false;

  // From the first element to the end of the last. Empty if that overflows.
  [[nodiscard]] std::optional<std::uint64_t> span_of_elements() const;
  // Whether each stride steps over all the smaller ones, so that an address has one index.
  [[nodiscard]] bool has_nested_strides() const;
  // The index that would lead to an address, which may be outside the extents.
  [[nodiscard]] std::vector<std::int64_t> index_of(std::uint64_t address) const;
  // The adjacent elements around an address; empty in padding.
  [[nodiscard]] ByteRange elements_around(std::uint64_t address) const;
};

}  // namespace tilecheck::events
