#include "sim/exec/instructions/tensor/warp_product.h"

#include <algorithm>

#include "sim/exec/instructions/tensor/host_tiles.h"
#include "sim/exec/instructions/tensor/sparse_product.h"

namespace tilecheck::exec::tensor {
namespace {

using numerics::dot_words;
using numerics::Tile;

constexpr unsigned rows = Tile::rows;

// From two registers, with rows 0 to 7 and 8 to 15, to each of the four words for all rows.
void split_words(const std::uint32_t* upper, const std::uint32_t* lower, std::uint32_t* words,
                 std::size_t stride) {
  alignas(64) std::array<std::uint32_t, 2 * warp_size> both;
  std::copy_n(upper, warp_size, both.begin());
  std::copy_n(lower, warp_size, both.begin() + warp_size);
  TILECHECK_EACH_LANE
#pragma GCC unroll 1
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < core_row_words; ++i)
      words[i * stride + row] = both[row * core_row_words + i];
  }
}

void join_words(const std::uint32_t* words, std::size_t stride, std::uint32_t* upper,
                std::uint32_t* lower) {
  alignas(64) std::array<std::uint32_t, 2 * warp_size> both;
#pragma GCC unroll 1
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < core_row_words; ++i)
      both[row * core_row_words + i] = words[i * stride + row];
  }
  std::copy_n(both.begin(), warp_size, upper);
  std::copy_n(both.begin() + warp_size, warp_size, lower);
}

// A lane has two neighbouring columns of every eight: in two registers, or in the halves of one.
void read_sums(const Step& step, const WarpProduct& product, std::uint32_t* sums) {
  unsigned operand = product.sum_registers();
  const auto in = [&](unsigned i) { return step.in<std::uint32_t>(operand + i); };
  for (unsigned column = 0; column < product.columns; column += 8, sums += 8 * rows) {
    if (product.format.sum != numerics::Sum::f16) {
      split_words(in(0), in(2), sums, 2 * rows);
      split_words(in(1), in(3), sums + rows, 2 * rows);
      operand += 4;
      continue;
    }
    split_words(in(0), in(1), sums, 2 * rows);
    for (std::uint32_t* even = sums; even != sums + 8 * rows; even += 2 * rows) {
      for (unsigned row = 0; row < rows; ++row) even[rows + row] = even[row] >> 16;
      for (unsigned row = 0; row < rows; ++row) even[row] &= 0xFFFF;
    }
    operand += 2;
  }
}

void write_sums(const Step& step, const WarpProduct& product, std::uint32_t* sums) {
  unsigned operand = 0;
  const auto out = [&](unsigned i) { return step.out<std::uint32_t>(operand + i); };
  for (unsigned column = 0; column < product.columns; column += 8, sums += 8 * rows) {
    if (product.format.sum != numerics::Sum::f16) {
      join_words(sums, 2 * rows, out(0), out(2));
      join_words(sums + rows, 2 * rows, out(1), out(3));
      operand += 4;
      continue;
    }
    for (std::uint32_t* even = sums; even != sums + 8 * rows; even += 2 * rows) {
      for (unsigned row = 0; row < rows; ++row) even[row] |= even[rows + row] << 16;
    }
    join_words(sums, 2 * rows, out(0), out(1));
    operand += 2;
  }
}

void multiply_registers(const Step& step, const WarpProduct& product, const Factors& factors) {
  alignas(64) std::array<std::uint32_t, dot_words * rows> a;
  split_words(factors.a[0], factors.a[1], a.data(), rows);
  split_words(factors.a[2], factors.a[3], &a[core_row_words * rows], rows);

  alignas(64) std::array<std::uint32_t, max_columns * rows> sums;
  if (factors.adds_c) {
    read_sums(step, product, sums.data());
  } else {
    std::fill_n(sums.begin(), product.columns * rows, 0);
  }

  const Tile tile{a.data(), factors.b, sums.data(), product.columns};
  const TileFunction multiply_dense =
      product.through_f16 ? multiply_tile_through_f16 : multiply_tile;
  if (product.sparsity.lanes == 0) {
    multiply_dense(product.format, tile);
  } else {
    multiply_sparse(step, product, factors.metadata, tile, multiply_dense);
  }
  write_sums(step, product, sums.data());
}

}  // namespace

void multiply(const Step& step, const WarpProduct& product, const Factors& factors) {
  call_vectorised<multiply_registers>(step, product, factors);
}

}  // namespace tilecheck::exec::tensor
