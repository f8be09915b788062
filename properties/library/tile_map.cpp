#include "tilecheck/properties/tile_map.h"

#include <optional>
#include <unordered_map>

#include "layouts/banks.h"
#include "layouts/grid_picture.h"
#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

constexpr std::int64_t largest_tile = 1 << 24;

std::int64_t capacity_of(const TileMap& map) {
  return map.capacity != 0 ? map.capacity : map.rows * map.columns;
}

bool is_usable(const TileMap& map) {
  return map.offset && map.element_bytes > 0 && map.rows > 0 && map.columns > 0 &&
         map.rows <= largest_tile / map.columns;
}

constexpr const char* unusable =
    "a TileMap needs an offset function, an element size, and from 1 to 2^24 elements";

// Fails with the first complaint about an element.
template <class Complain>
AssertionResult for_all(const TileMap& map, Complain complain) {
  if (!is_usable(map)) return AssertionFailure() << unusable;
  for (int row = 0; row < map.rows; ++row) {
    for (int column = 0; column < map.columns; ++column) {
      const std::int64_t offset = map.offset(row, column);
      if (const std::string complaint = complain(row, column, offset); !complaint.empty()) {
        return AssertionFailure() << "(" << row << ", " << column << ") is at offset " << offset
                                  << ", " << complaint;
      }
    }
  }
  return AssertionSuccess();
}

// What layouts::count_conflicts needs. The caller has seen that accesses stay together.
struct Tile {
  std::int64_t rows;
  std::int64_t columns;
  const TileMap& map;

  std::int64_t operator()(std::int64_t row, std::int64_t column) const {
    return map.offset(static_cast<int>(row), static_cast<int>(column));
  }
  static bool keeps_together(std::int64_t /*count*/) { return true; }
};

}  // namespace

TileMap conflict_free_map(std::int64_t rows, std::int64_t columns, int element_bytes) {
  const layouts::SharedLayout layout = layouts::conflict_free(rows, columns, element_bytes);
  return {rows, columns, element_bytes, layout, layout.span()};
}

AssertionResult stays_in_bounds(const TileMap& map) {
  return for_all(map, [&](int /*row*/, int /*column*/, std::int64_t offset) {
    return offset >= 0 && offset < capacity_of(map)
               ? ""
               : text("outside ", capacity_of(map), " elements");
  });
}

AssertionResult is_bijection(const TileMap& map) {
  if (AssertionResult inside = stays_in_bounds(map); !inside) return inside;
  std::unordered_map<std::int64_t, std::pair<int, int>> owners;
  return for_all(map, [&](int row, int column, std::int64_t offset) {
    const auto [entry, is_new] = owners.try_emplace(offset, row, column);
    return is_new ? "" : text("and so is (", entry->second.first, ", ", entry->second.second, ")");
  });
}

AssertionResult has_no_bank_conflicts(const TileMap& map, TileAccess access) {
  if (AssertionResult inside = stays_in_bounds(map); !inside) return inside;
  if (access.bytes < map.element_bytes || layouts::chunk_bytes % access.bytes != 0 ||
      access.bytes % map.element_bytes != 0) {
    return AssertionFailure() << "an access must be whole elements, and 1, 2, 4, 8 or 16 bytes";
  }
  const int count = access.bytes / map.element_bytes;
  AssertionResult together = for_all(map, [&](int row, int column, std::int64_t offset) {
    const std::int64_t start = map.offset(row, column - column % count);
    return start % count == 0 && offset == start + column % count
               ? ""
               : text("which splits or misaligns an access of ", access.bytes, " bytes");
  });
  if (!together) return together;
  const layouts::Conflicts conflicts = layouts::count_conflicts(
      Tile{map.rows, map.columns, map}, map.element_bytes, {access.bytes, access.down_columns});
  if (conflicts.ways == 1) return AssertionSuccess();
  return AssertionFailure() << "it has " << conflicts.ways << "-way bank conflicts, which cost "
                            << conflicts.extra_passes << " extra passes over the tile";
}

AssertionResult is_same_map(const TileMap& map, const TileMap& other) {
  if (!is_usable(other)) return AssertionFailure() << unusable;
  if (map.rows != other.rows || map.columns != other.columns ||
      map.element_bytes != other.element_bytes) {
    return AssertionFailure() << "the tiles differ in shape or in the size of an element";
  }
  return for_all(map, [&](int row, int column, std::int64_t offset) {
    const std::int64_t theirs = other.offset(row, column);
    return offset == theirs ? "" : text("and in the other map at ", theirs);
  });
}

std::string picture_of(const TileMap& map) {
  if (!is_usable(map)) throw std::invalid_argument(unusable);
  const std::string title = text(map.rows, 'x', map.columns, " elements of ", map.element_bytes,
                                 " bytes. Each cell shows its offset; four banks have one colour.");
  return layouts::grid_picture(title, map.rows, map.columns, [&](std::int64_t i, std::int64_t j) {
    const std::int64_t offset = Tile{map.rows, map.columns, map}(i, j);
    const std::int64_t group = offset * map.element_bytes / layouts::chunk_bytes % 8;
    return layouts::PictureCell{group / 8.0, group % 2 == 1, std::to_string(offset)};
  });
}

}  // namespace tilecheck::properties
