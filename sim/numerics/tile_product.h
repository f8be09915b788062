// dot_product for 16 rows of A and any number of columns of B. Every inner loop runs over the rows
// without branches, so it vectorises for whichever instruction set its caller is compiled for.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "sim/numerics/convert.h"
#include "sim/numerics/dot_product.h"

namespace tilecheck::numerics {

struct Tile {
  static constexpr unsigned rows = 16;
  static constexpr unsigned group = 8;  // columns that are worked on together

  const std::uint32_t* a = nullptr;  // [word][row]
  const std::uint32_t* b = nullptr;  // [column][word], readable to the end of the last group
  std::uint32_t* sums = nullptr;     // [column][row]: C, which becomes D
  unsigned columns = 0;

  // The group that starts at `column`.
  [[nodiscard]] Tile group_at(unsigned column) const {
    return {a, b + column * dot_words, sums + column * rows, std::min(group, columns - column)};
  }
};

namespace tile_detail {

inline constexpr unsigned a_words = dot_words * Tile::rows;
inline constexpr unsigned b_words = dot_words * Tile::group;
template <class T>
using ForGroup = std::array<T, Tile::rows * Tile::group>;

// Host floats hold every product exactly, and scaling by a power of two aligns it. That needs the
// largest exponent to be in this range; other sums are left to dot_product.
inline constexpr int least_fast_exponent = -100;
inline constexpr int greatest_fast_exponent = 120;
// At or below this, all terms vanish whatever their scale.
inline constexpr int vanishing_exponent = -170;
// Added to exponents: a zero loses every comparison; an outlier wins, which forces the slow path.
inline constexpr int zero_offset = -1000;
inline constexpr int outlier_offset = 4000;

struct Number {
  float value;
  std::int32_t exponent;
};

template <Format format, int GreatestExponent>
Number number_of(std::uint32_t bits) {
  constexpr std::int32_t greatest = std::min(
      format.max_finite(), format.one() + (GreatestExponent + 1) * format.min_normal() - 1);
  const auto magnitude = static_cast<std::int32_t>(format.magnitude(bits));
  // Masks from shifts, because compilers tangle a chain of selections.
  const std::int32_t outlier = (greatest - magnitude) >> 31;
  const std::int32_t zero = (magnitude - 1) >> 31;
  const std::int32_t exponent = std::max(magnitude >> format.fraction_bits, 1) - format.bias();
  return {widen<format>(bits & ~outlier),
          exponent + (zero & zero_offset) + (outlier & outlier_offset)};
}

template <Format format>
Number addend_of(std::uint32_t bits) {
  return number_of<format, greatest_fast_exponent>(bits);
}

// Element i of each word is in plane i.
template <unsigned Planes, unsigned Words>
struct Factors {
  alignas(64) std::array<std::array<float, Words>, Planes> values;
  alignas(64) std::array<std::array<std::int32_t, Words>, Planes> exponents;

  void unpack(Factor factor, const std::uint32_t* words, bool negate) {
    if constexpr (Planes == 1) {
      unpack<tf32>(words, negate);
    } else if constexpr (Planes == 2) {
      factor == Factor::f16 ? unpack<f16>(words, negate) : unpack<bf16>(words, negate);
    } else {
      factor == Factor::e4m3 ? unpack<e4m3>(words, negate) : unpack<e5m2>(words, negate);
    }
  }

  template <Format format>
  void unpack(const std::uint32_t* __restrict words, bool negate) {
    const std::uint32_t flip = negate ? format.sign() : 0;
    for (unsigned plane = 0; plane < Planes; ++plane) {
      const unsigned shift = (plane + 1) * 32 / Planes - format.bits();
#pragma GCC unroll 1
      for (unsigned i = 0; i < Words; ++i) {
        const Number number =
            number_of<format, greatest_fast_exponent / 2>(words[i] >> shift ^ flip);
        values[plane][i] = number.value;
        exponents[plane][i] = number.exponent;
      }
    }
  }
};

inline float power_of_two(std::int32_t exponent) {
  return std::bit_cast<float>((exponent + f32.bias()) << f32.fraction_bits);
}

// The bits of sum × unit in the format of the result.
template <Format format>
std::uint32_t round_sum(std::uint32_t sum, float unit, std::uint32_t f32_mask) {
  const std::uint32_t sign = sum & std::uint32_t{f32.sign()};
  const std::uint32_t magnitude = sign != 0 ? -sum : sum;
  // Clearing the first bit that will not fit makes the conversion round toward zero.
  const auto cut = static_cast<float>(static_cast<std::int32_t>(magnitude & ~(magnitude >> 24)));
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(cut * unit) | sign;
  if constexpr (format == f32) {
    return bits & f32_mask;
  } else {
    const bool inexact = static_cast<std::uint32_t>(static_cast<std::int32_t>(cut)) != magnitude;
    const std::uint32_t half = narrow<f16>(std::bit_cast<float>(bits | (inexact ? 1 : 0)));
    return f16.magnitude(half) == 0 ? 0 : half;
  }
}

// The sums of one group of columns, pass by pass. Short loops let the host overlap columns.
class FloatSums {
 public:
  FloatSums(const DotFormat& format, const Tile& tile) : format_(format), tile_(tile) {}

  template <Format format>
  void start() {
    for_each_sum([&](std::size_t, std::size_t, std::size_t i) {
      const Number addend = addend_of<format>(tile_.sums[i]);
      addends_[i] = addend.value;
      largest_[i] = addend.exponent;
    });
  }

  template <unsigned Planes>
  void add_products(const Factors<Planes, a_words>& a, const Factors<Planes, b_words>& b) {
    const std::int32_t least = std::max(format_.least_exponent(), least_fast_exponent);
    const std::int32_t kept_bits = format_.kept_bits();
    for_each_sum([&](std::size_t column, std::size_t row, std::size_t i) {
      std::int32_t largest = largest_[i];
#pragma GCC unroll 32
      for (unsigned k = 0; k < Planes * dot_words; ++k) {
        largest = std::max(largest, a.exponents[k % Planes][k / Planes * Tile::rows + row] +
                                        b.exponents[k % Planes][column * dot_words + k / Planes]);
      }
      largest_[i] = largest;
      places_[i] = std::min(std::max(largest, least), greatest_fast_exponent) - kept_bits;
    });
    for_each_sum([&](std::size_t column, std::size_t row, std::size_t i) {
      const float scale = power_of_two(-places_[i]);
      std::int32_t sum = 0;  // 16 terms below 2^27, or 32 below 2^15
#pragma GCC unroll 32
      for (unsigned k = 0; k < Planes * dot_words; ++k) {
        sum += static_cast<std::int32_t>(a.values[k % Planes][k / Planes * Tile::rows + row] *
                                         b.values[k % Planes][column * dot_words + k / Planes] *
                                         scale);
      }
      products_[i] = static_cast<std::uint32_t>(sum);
    });
  }

  template <Format format>
  void finish() {
    std::uint32_t* __restrict const sums = tile_.sums;
    const std::uint32_t f32_mask = format_.f32_mask();
    alignas(64) std::array<std::uint32_t, Tile::rows> slow_rows{};
    for_each_sum([&](std::size_t, std::size_t row, std::size_t i) {
      const auto addend = static_cast<std::uint32_t>(
          static_cast<std::int32_t>(addends_[i] * power_of_two(-places_[i])));
      const std::uint32_t sum = products_[i] + addend;
      const std::uint32_t wrapped = ((sum ^ addend) & (sum ^ products_[i])) >> 31;
      const std::int32_t largest = largest_[i] <= vanishing_exponent ? 0 : largest_[i];
      const std::uint32_t slow =
          largest < least_fast_exponent || largest > greatest_fast_exponent ? 1 : wrapped;
      const std::uint32_t result = round_sum<format>(sum, power_of_two(places_[i]), f32_mask);
      const std::uint32_t before = sums[i];
      sums[i] = slow != 0 ? before : result;
      slow_[i] = slow;
      slow_rows[row] |= slow;
    });
    std::uint32_t any_slow = 0;
#pragma GCC unroll 1
    for (const std::uint32_t slow : slow_rows) any_slow |= slow;
    if (any_slow != 0) [[unlikely]]
      finish_slowly(format_, tile_, slow_);
  }

 private:
  template <class Visit>
  void for_each_sum(Visit visit) const {
    const std::size_t columns = tile_.columns;
#pragma GCC unroll 1
    for (std::size_t column = 0; column < columns; ++column) {
#pragma GCC unroll 1
      for (std::size_t row = 0; row < Tile::rows; ++row)
        visit(column, row, column * Tile::rows + row);
    }
  }

  [[gnu::noinline]] static void finish_slowly(DotFormat format, Tile tile,
                                              const ForGroup<std::uint32_t>& slow) {
    for (unsigned i = 0; i < tile.columns * Tile::rows; ++i) {
      if (slow[i] == 0) continue;
      DotWords a;
      DotWords b;
      for (unsigned word = 0; word < dot_words; ++word) {
        a[word] = tile.a[word * Tile::rows + i % Tile::rows];
        b[word] = tile.b[i / Tile::rows * dot_words + word];
      }
      tile.sums[i] = dot_product(format, a, b, tile.sums[i]);
    }
  }

  const DotFormat format_;
  const Tile tile_;
  alignas(64) ForGroup<float> addends_;
  alignas(64) ForGroup<std::int32_t> largest_;  // exponent
  alignas(64) ForGroup<std::int32_t> places_;   // the exponent of the last bit that terms keep
  alignas(64) ForGroup<std::uint32_t> products_;
  alignas(64) ForGroup<std::uint32_t> slow_;
};

template <unsigned Planes>
void multiply_floats(const DotFormat& format, const Tile& tile) {
  const bool half_sums = Planes > 1 && format.sum == Sum::f16;
  Factors<Planes, a_words> a;
  a.unpack(format.a, tile.a, format.negate);
  for (unsigned column = 0; column < tile.columns; column += Tile::group) {
    const Tile group = tile.group_at(column);
    Factors<Planes, b_words> b;
    b.unpack(format.b, group.b, false);
    FloatSums sums(format, group);
    half_sums ? sums.start<f16>() : sums.start<f32>();
    sums.add_products(a, b);
    half_sums ? sums.finish<f16>() : sums.finish<f32>();
  }
}

using ForRows = std::array<std::int32_t, Tile::rows>;

inline void add_integers(const ForRows& products, bool saturate, std::uint32_t* __restrict sums) {
  const std::uint32_t watched = saturate ? 1U << 31 : 0;
#pragma GCC unroll 1
  for (unsigned row = 0; row < Tile::rows; ++row) {
    const auto product = static_cast<std::uint32_t>(products[row]);
    const std::uint32_t sum = sums[row] + product;
    const bool clamped = ((sum ^ sums[row]) & (sum ^ product) & watched) != 0;
    sums[row] = clamped ? 0x7FFFFFFF + (product >> 31) : sum;
  }
}

// For 8 and 4 bits. Floats hold these products and their sums exactly, and multiply faster.
template <std::size_t Words>
void unpack_integers(Factor factor, const std::uint32_t* __restrict words, unsigned plane,
                     std::array<float, Words>& values) {
  const unsigned bits = bits_of(factor);
  const std::int32_t sign = is_signed_integer(factor) ? 1 << (bits - 1) : 0;
#pragma GCC unroll 1
  for (unsigned i = 0; i < Words; ++i) {
    const auto value = static_cast<std::int32_t>(words[i] >> (plane * bits) & ((1U << bits) - 1));
    values[i] = static_cast<float>((value ^ sign) - sign);
  }
}

inline void multiply_integers(const DotFormat& format, const Tile& tile) {
  const unsigned planes = 32 / bits_of(format.a);
  alignas(64) std::array<std::array<float, a_words>, 8> a;
  alignas(64) std::array<std::array<float, b_words>, 8> b;
  for (unsigned plane = 0; plane < planes; ++plane)
    unpack_integers(format.a, tile.a, plane, a[plane]);
  for (unsigned first = 0; first < tile.columns; first += Tile::group) {
    const Tile group = tile.group_at(first);
    for (unsigned plane = 0; plane < planes; ++plane)
      unpack_integers(format.b, group.b, plane, b[plane]);
    for (std::size_t column = 0; column < group.columns; ++column) {
      alignas(64) ForRows products{};
      for (unsigned plane = 0; plane < planes; ++plane) {
#pragma GCC unroll 1
        for (std::size_t row = 0; row < Tile::rows; ++row) {
          float sum = 0;
#pragma GCC unroll 8
          for (unsigned word = 0; word < dot_words; ++word) {
            sum += a[plane][word * Tile::rows + row] * b[plane][column * dot_words + word];
          }
          products[row] += static_cast<std::int32_t>(sum);
        }
      }
      add_integers(products, format.saturate, group.sums + column * Tile::rows);
    }
  }
}

inline void multiply_bits(const DotFormat& format, const Tile& tile) {
  for (unsigned column = 0; column < tile.columns; ++column) {
    ForRows products{};
#pragma GCC unroll 1
    for (unsigned i = 0; i < a_words; ++i) {
      const std::uint32_t b = tile.b[column * dot_words + i / Tile::rows];
      products[i % Tile::rows] +=
          std::popcount(format.exclusive_or ? tile.a[i] ^ b : tile.a[i] & b);
    }
    add_integers(products, format.saturate, tile.sums + column * Tile::rows);
  }
}

}  // namespace tile_detail

inline void multiply_tile(const DotFormat& format, const Tile& tile) {
  const unsigned bits = bits_of(format.a);
  if (format.sum == Sum::s32) {
    bits == 1 ? tile_detail::multiply_bits(format, tile)
              : tile_detail::multiply_integers(format, tile);
  } else if (bits == 16) {
    tile_detail::multiply_floats<2>(format, tile);
  } else if (bits == 8) {
    tile_detail::multiply_floats<4>(format, tile);
  } else {
    tile_detail::multiply_floats<1>(format, tile);
  }
}

}  // namespace tilecheck::numerics
