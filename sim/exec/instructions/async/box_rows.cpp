#include "sim/exec/instructions/async/box_rows.h"

#include <array>
#include <bit>
#include <cstring>

#include "sim/numerics/convert.h"

namespace tilecheck::exec {
namespace {

// Calls move(tile_offset, row_offset, bytes) for the pieces of a row that are contiguous in the
// tile. A row never crosses a line of the swizzle, so one XOR serves all of its chunks.
template <class Move>
void for_each_piece(const Box& box, std::uint32_t tile_address, std::uint32_t start,
                    std::uint32_t bytes, Move move) {
  if (box.swizzle == 0) return move(start, 0, bytes);
  const std::uint32_t flip = box.swizzled(tile_address + start) ^ (tile_address + start);
  std::uint32_t at = 0;
  for (; at + chunk_bytes <= bytes; at += chunk_bytes) move((start + at) ^ flip, at, chunk_bytes);
  if (at != bytes) move((start + at) ^ flip, at, bytes - at);
}

// Calls move(tile_offset, host, bytes) for every piece that is inside the tensor.
template <class Move>
void for_each_piece_inside(const Box& box, std::span<std::byte* const> hosts,
                           std::uint32_t tile_address, Move move) {
  constexpr std::uint32_t rows_ahead = 8;  // the host's own prefetcher does not follow long strides
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const RowRun run = box.inside[i];
    for (std::uint32_t row = 0; row < run.rows; ++row) {
      std::byte* host = hosts[i] + row * run.stride;
      if (row + rows_ahead < run.rows) __builtin_prefetch(host + rows_ahead * run.stride);
      for_each_piece(box, tile_address, (run.first_row + row) * box.pitch + box.skipped_bytes,
                     run.bytes, [&](std::uint32_t offset, std::uint32_t at, std::uint32_t bytes) {
                       move(offset, host + at, bytes);
                     });
    }
  }
}

void fill_rows(const Box& box, std::byte* tile, std::uint32_t tile_address) {
  std::array<std::uint16_t, chunk_bytes / 2> chunk{};
  chunk.fill(box.fill);
  for (std::uint32_t row = 0; row < box.rows; ++row) {
    for (std::uint32_t at = 0; at < box.row_bytes; at += chunk_bytes) {
      const std::uint32_t address = box.swizzled(tile_address + row * box.pitch + at);
      std::memcpy(tile + (address - tile_address), chunk.data(), chunk_bytes);
    }
  }
}

void round_to_tf32(std::byte* target, const std::byte* source, std::uint32_t bytes) {
  for (std::uint32_t at = 0; at < bytes; at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, source + at, sizeof value);
    const std::uint32_t bits = numerics::narrow<numerics::tf32>(value) << numerics::tf32_padding;
    std::memcpy(target + at, &bits, sizeof bits);
  }
}

}  // namespace

void load_rows(const Box& box, std::span<std::byte* const> hosts, std::byte* tile,
               std::uint32_t tile_address) {
  std::uint32_t inside_bytes = 0;
  for (const RowRun& run : box.inside) inside_bytes += run.rows * run.bytes;
  if (inside_bytes != box.bytes()) fill_rows(box, tile, tile_address);

  for_each_piece_inside(box, hosts, tile_address,
                        [tile, rounds = box.rounds_to_tf32](
                            std::uint32_t offset, const std::byte* host, std::uint32_t bytes) {
                          if (rounds) {
                            round_to_tf32(tile + offset, host, bytes);
                          } else {
                            std::memcpy(tile + offset, host, bytes);
                          }
                        });
}

void store_rows(const Box& box, std::span<std::byte* const> hosts, const std::byte* tile,
                std::uint32_t tile_address, Combine combine) {
  for_each_piece_inside(
      box, hosts, tile_address,
      [tile, combine](std::uint32_t offset, std::byte* host, std::uint32_t bytes) {
        combine(host, tile + offset, bytes);
      });
}

}  // namespace tilecheck::exec
