#include "sim/exec/instructions/tensor/sparse_product.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/ops/faults.h"

namespace tilecheck::exec::tensor {
namespace {

using numerics::dot_words;
using numerics::Tile;

constexpr unsigned rows = Tile::rows;

// Metadata counts in units of 16 bits, so a tf32 takes two, or of 8 bits, so two 4-bit integers
// share one.
unsigned unit_bits(numerics::Factor factor) { return numerics::bits_of(factor) >= 16 ? 16 : 8; }

// Two bits for each unit that a row of A holds: its position among four of B's.
std::uint64_t positions_of(const WarpProduct& product, const std::uint32_t* metadata,
                           unsigned row) {
  const unsigned count = product.sparsity.lanes;
  const std::uint32_t* lanes = metadata + row % core_rows * 4 + product.sparsity.selector * count;
  const unsigned half = row / core_rows;
  std::uint64_t positions = 0;
  if (unit_bits(product.format.a) == 16) {
    for (unsigned i = 0; i < count; ++i)
      positions |= std::uint64_t{lanes[i] >> (16 * half) & 0xFFFF} << (16 * i);
  } else {
    for (unsigned i = 0; i < count / 2; ++i)
      positions |= std::uint64_t{lanes[2 * i + half]} << (32 * i);
  }
  return positions;
}

const char* broken_metadata_rule(const WarpProduct& product, unsigned first, unsigned second) {
  if (product.format.a == numerics::Factor::tf32 && (first % 2 != 0 || second != first + 1)) {
    return "for .tf32 it must be 0b0100 or 0b1110";
  }
  if (first == second) return "its two positions must differ";
  if (product.sparsity.ordered && first > second) return "ordered metadata must ascend";
  return nullptr;
}

// Padding is all zeros, its metadata too, so a pair of zeros may have any.
void check_metadata(const Step& step, const WarpProduct& product, const numerics::DotWords& a,
                    std::uint64_t positions, unsigned row) {
  const unsigned pair_bits = 2 * unit_bits(product.format.a);
  for (unsigned bit = 0; bit < 32 * dot_words; bit += pair_bits, positions >>= 4) {
    const char* rule = broken_metadata_rule(product, positions & 3, positions >> 2 & 3);
    if (rule == nullptr || (a[bit / 32] >> (bit % 32) & ~0U >> (32 - pair_bits)) == 0) continue;
    report_fault(step.warp, step.op.site, all_lanes, FaultKind::invalid_instruction,
                 fmt::format("row {} of a sparse matrix has the metadata {:#06b}, but {}", row,
                             positions & 15, rule));
    return;
  }
}

}  // namespace

// Each row of A picks its own elements of B. So this computes the transpose, a row at a time, with
// 16 columns of B in the place of A.
void multiply_sparse(const Step& step, const WarpProduct& product, const std::uint32_t* metadata,
                     const Tile& tile, TileFunction multiply_dense) {
  numerics::DotFormat swapped = product.format;
  std::swap(swapped.a, swapped.b);
  const unsigned bits = unit_bits(swapped.a);
  const unsigned per_word = 32 / bits;

  std::array<numerics::DotWords, rows + Tile::group> a{};
  std::array<std::uint64_t, rows> positions{};
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned word = 0; word < dot_words; ++word) a[row][word] = tile.a[word * rows + row];
    positions[row] = positions_of(product, metadata, row);
    check_metadata(step, product, a[row], positions[row], row);
  }

  for (unsigned first = 0; first < tile.columns; first += rows) {
    const unsigned count = std::min(rows, tile.columns - first);
    alignas(64) std::array<std::array<std::uint32_t, rows>, 8 * dot_words> units{};
    for (unsigned unit = 0; unit < product.b_words() * per_word; ++unit) {
      for (unsigned i = 0; i < count; ++i) {
        const std::uint32_t word = tile.b[(first + i) * product.b_words() + unit / per_word];
        units[unit][i] = word >> (unit % per_word * bits) & ((1U << bits) - 1);
      }
    }
    for (unsigned row = 0; row < rows; ++row) {
      alignas(64) std::array<std::uint32_t, dot_words * rows> picked{};
      for (unsigned unit = 0; unit < dot_words * per_word; ++unit) {
        const auto& source = units[unit / 2 * 4 + (positions[row] >> (2 * unit) & 3)];
        std::uint32_t* const word = &picked[unit / per_word * rows];
        for (unsigned i = 0; i < rows; ++i) word[i] |= source[i] << (unit % per_word * bits);
      }
      alignas(64) std::array<std::uint32_t, rows> sums{};
      for (unsigned i = 0; i < count; ++i) sums[i] = tile.sums[(first + i) * rows + row];
      multiply_dense(swapped, {picked.data(), a[row].data(), sums.data(), 1});
      for (unsigned i = 0; i < count; ++i) tile.sums[(first + i) * rows + row] = sums[i];
    }
  }
}

Sparsity decode_sparsity(Decoder& decoder, numerics::Factor a, unsigned words,
                         std::size_t selector) {
  const unsigned lanes = words * 4 / unit_bits(a);
  const std::int64_t value = Decoder::integer(decoder.operand(selector));
  if (value < 0 || value >= 4 / lanes) {
    Decoder::unsupported(fmt::format("the sparsity selector {} with this shape", value));
  }
  return {.lanes = static_cast<std::uint8_t>(lanes), .selector = static_cast<std::uint8_t>(value)};
}

}  // namespace tilecheck::exec::tensor
