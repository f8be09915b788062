// Properties of an index function, checked at every index: EXPECT_TRUE(is_bijection(map)).
// Part of <tilecheck/properties.h>.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <string>

namespace tilecheck::properties {

// Where each element of a tile lies. A CuTe layout of rank 2 serves as `offset` as it is.
struct TileMap {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  int element_bytes = 0;
  std::function<std::int64_t(int row, int column)> offset;  // in elements
  std::int64_t capacity = 0;  // the elements that are allocated; 0 for rows * columns
};

// The swizzle, or the padding, that tilecheck's own kernels would choose.
TileMap conflict_free_map(std::int64_t rows, std::int64_t columns, int element_bytes);

testing::AssertionResult stays_in_bounds(const TileMap& map);
// It stays in bounds, and no two elements share an offset; so only padding is left out.
testing::AssertionResult is_bijection(const TileMap& map);

// Each lane reads `bytes` of one row. The default is what ldmatrix does.
struct TileAccess {
  int bytes = 16;
  bool down_columns = true;  // or else neighbouring lanes go along a row
};
testing::AssertionResult has_no_bank_conflicts(const TileMap& map, TileAccess access = {});

testing::AssertionResult is_same_map(const TileMap& map, const TileMap& other);

// An SVG that shows each element's offset, in the colour of its bank.
std::string picture_of(const TileMap& map);

}  // namespace tilecheck::properties
