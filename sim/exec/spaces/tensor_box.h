// The box that a bulk copy moves: which rows of global memory it covers, and where each lies in
// its tile of shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/exec/spaces/tensor_map.h"

namespace tilecheck::exec {

// Copies move whole chunks, and a swizzle permutes them.
inline constexpr std::uint32_t chunk_bytes = 16;

// Consecutive rows of a box, all inside the tensor and evenly spaced there.
struct RowRun {
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint64_t address = 0;  // of the first byte that is inside the tensor
  std::uint64_t stride = 0;
  std::uint32_t bytes = 0;  // of each row, from there

  bool operator==(const RowRun&) const = default;
};

struct Box {
  std::uint32_t rows = 1;
  std::uint32_t row_bytes = 0;
  std::uint32_t pitch = 0;  // between rows of the tile
  std::uint32_t swizzle = 0;
  std::uint32_t skipped_bytes = 0;  // of each row, before the tensor starts; whole chunks
  std::vector<RowRun> inside;       // a load fills the rest, and a store drops it
  std::uint16_t fill = 0;           // repeated
  bool rounds_to_tf32 = false;      // when loaded
  std::uint16_t l2_promotion_bytes = 0;

  // What an mbarrier is told.
  [[nodiscard]] std::uint32_t bytes() const { return rows * row_bytes; }
  // How much shared memory it may touch.
  [[nodiscard]] std::uint32_t tile_bytes() const {
    const std::uint32_t span = chunk_bytes << swizzle;
    return (rows * pitch + span - 1) / span * span;
  }
  // Where the byte goes that would be at this shared address with no swizzle: the chunk's index in
  // its span is XORed with the index of its 128-byte line.
  [[nodiscard]] std::uint32_t swizzled(std::uint32_t address) const {
    return address ^ (address >> 3 & ((1U << swizzle) - 1) * chunk_bytes);
  }
};

// Contiguous bytes, as cp.async.bulk moves them.
Box plain_box(std::uint64_t address, std::uint32_t bytes);

// The operands of a tensor copy.
struct BoxRequest {
  std::uint32_t rank = 1;
  bool im2col = false;
  bool stores = false;
  std::array<std::int32_t, TensorMap::most_dimensions> coordinates{};
  std::array<std::uint16_t, TensorMap::most_dimensions - 2> filter_offsets{};
};

// Why the hardware would refuse this request of a valid map, as a clause.
std::optional<std::string> broken_rule(const TensorMap& map, const BoxRequest& request);
std::optional<std::string> broken_alignment(const TensorMap& map, const BoxRequest& request);

// Neither the map nor the request may break a rule.
Box box_at(const TensorMap& map, const BoxRequest& request);

}  // namespace tilecheck::exec
