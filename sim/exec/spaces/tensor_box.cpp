#include "sim/exec/spaces/tensor_box.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilecheck::exec {
namespace {

constexpr std::uint16_t nan_fill = 0x7FF7;  // a NaN in every floating-point type

// A dimension along which the rows of a box follow each other.
struct Axis {
  std::int64_t position = 0;
  std::int64_t step = 1;
  // After the last position before `end`, it starts again at `restart` and the next axis moves.
  std::int64_t end = 0;
  std::int64_t restart = 0;
  std::int64_t offset = 0;  // from a position to the coordinate that is accessed
  std::int64_t size = 0;
  std::uint64_t stride = 0;

  [[nodiscard]] std::int64_t coordinate() const { return position + offset; }
  [[nodiscard]] bool inside() const { return coordinate() >= 0 && coordinate() < size; }
  // How many steps it takes to go this far, or past.
  [[nodiscard]] std::int64_t steps_for(std::int64_t distance) const {
    return (std::max<std::int64_t>(distance, 0) + step - 1) / step;
  }
  // Returns whether it started again.
  bool advance(std::int64_t steps) {
    position += steps * step;
    if (position < end) return false;
    position = restart;
    return true;
  }
};

struct Axes {
  std::array<Axis, TensorMap::most_dimensions> axis;
  unsigned count = 0;
};

// With no interleave, a row runs along dimension 0, whose element stride is ignored. Otherwise a
// row is one slice of channels, and a box takes a single slice whatever its size in that dimension.
Axes axes_of(const TensorMap& map, const BoxRequest& request) {
  Axes axes;
  for (unsigned i = map.first_spatial_dimension(); i < map.rank; ++i) {
    const TensorMap::Dimension& dimension = map.dimensions[i];
    const std::int64_t start = request.coordinates[i];
    Axis axis{.position = start,
              .step = dimension.step,
              .end = start + dimension.box,
              .restart = start,
              .size = static_cast<std::int64_t>(dimension.size),
              .stride = i == 0 ? chunk_bytes * map.interleave : dimension.stride};
    if (map.interleave != 0 && i + 2 == map.rank) {
      axis.end = start + 1;
    } else if (map.im2col && i + 1 == map.rank) {
      axis.end = start + map.pixels * axis.step;  // images never start again
    } else if (map.im2col) {
      axis.end = axis.size + map.corners[axes.count].upper;
      axis.restart = map.corners[axes.count].lower;
      axis.offset = request.filter_offsets[axes.count];
    }
    axes.axis[axes.count++] = axis;
  }
  if (axes.count == 0) axes.axis[axes.count++] = {.end = 1, .size = 1};
  return axes;
}

std::uint32_t count_rows(const TensorMap& map, const Axes& axes) {
  if (map.im2col) return map.pixels;
  std::uint64_t rows = 1;
  for (unsigned i = 0; i < axes.count; ++i) {
    rows *= axes.axis[i].steps_for(axes.axis[i].end - axes.axis[i].position);
  }
  // More than fit in any shared memory, and few enough for the box's byte counts not to wrap.
  constexpr std::uint64_t far_too_many = 1 << 20;
  return static_cast<std::uint32_t>(std::min(rows, far_too_many));
}

// One pass along the first axis gives at most one run. `row` holds what all rows have in common.
std::vector<RowRun> runs_inside(Axes axes, std::uint32_t rows, const RowRun& row) {
  std::vector<RowRun> runs;
  Axis& first = axes.axis[0];
  for (std::uint32_t done = 0; done < rows;) {
    const std::int64_t pass =
        std::min<std::int64_t>(first.steps_for(first.end - first.position), rows - done);
    const std::int64_t from = first.steps_for(-first.coordinate());
    const std::int64_t to = std::min(pass, first.steps_for(first.size - first.coordinate()));
    bool inside = from < to;
    std::uint64_t address = row.address + (first.coordinate() + from * first.step) * first.stride;
    for (unsigned i = 1; i < axes.count; ++i) {
      inside = inside && axes.axis[i].inside();
      address += axes.axis[i].coordinate() * axes.axis[i].stride;
    }
    if (inside) {
      runs.push_back({static_cast<std::uint32_t>(done + from),
                      static_cast<std::uint32_t>(to - from), address, first.stride * first.step,
                      row.bytes});
    }
    done += pass;
    bool carries = first.advance(pass);
    for (unsigned i = 1; carries && i < axes.count; ++i) carries = axes.axis[i].advance(1);
  }
  return runs;
}

std::optional<std::string> broken_im2col_rule(const TensorMap& map, const BoxRequest& request) {
  for (unsigned i = 0; i + 2 < map.rank; ++i) {
    const unsigned dimension = map.first_spatial_dimension() + i;
    const auto [lower, upper] = map.corners[i];
    const std::int64_t last = static_cast<std::int64_t>(map.dimensions[dimension].size) - 1 + upper;
    const std::int32_t coordinate = request.coordinates[dimension];
    if (coordinate < lower || coordinate > last) {
      return fmt::format("coordinate {} is {}, outside the bounding box of {} to {}", dimension,
                         coordinate, lower, last);
    }
    if (request.stores && (lower < 0 || upper > 0)) {
      return fmt::format("the bounding box of a store leaves the tensor in dimension {}",
                         dimension);
    }
    if (const unsigned limit = 1U << 16 / (map.rank - 2); request.filter_offsets[i] >= limit) {
      return fmt::format("im2col offset {} is {}, not below {}", i, request.filter_offsets[i],
                         limit);
    }
  }
  return std::nullopt;
}

}  // namespace

Box plain_box(std::uint64_t address, std::uint32_t bytes) {
  Box box{.row_bytes = bytes, .pitch = bytes, .inside = {}};
  if (bytes != 0) box.inside.push_back({.rows = 1, .address = address, .bytes = bytes});
  return box;
}

std::optional<std::string> broken_rule(const TensorMap& map, const BoxRequest& request) {
  if (request.rank != map.rank) {
    return fmt::format("it has {} coordinates, but its tensor map has rank {}", request.rank,
                       map.rank);
  }
  if (request.im2col != map.im2col) {
    return map.im2col ? "it is tiled, but its tensor map is for im2col"
                      : "it is for im2col, but its tensor map is tiled";
  }
  for (unsigned i = 0; request.stores && i < map.rank; ++i) {
    if (request.coordinates[i] < 0) {
      return fmt::format("coordinate {} is {}, and only a load may start before its tensor", i,
                         request.coordinates[i]);
    }
  }
  return map.im2col ? broken_im2col_rule(map, request) : std::nullopt;
}

std::optional<std::string> broken_alignment(const TensorMap& map, const BoxRequest& request) {
  const std::int64_t start = std::int64_t{request.coordinates[0]} * bytes_of(map.type);
  if (map.interleave != 0 || start % chunk_bytes == 0) return std::nullopt;
  return fmt::format("coordinate 0 is {}, which is {} bytes into a row and not a multiple of 16",
                     request.coordinates[0], start);
}

Box box_at(const TensorMap& map, const BoxRequest& request) {
  const Axes axes = axes_of(map, request);
  Box box;
  box.rows = count_rows(map, axes);
  box.swizzle = map.swizzle;
  box.fill = map.fill != 0 ? nan_fill : 0;
  box.rounds_to_tf32 = map.type >= ElementType::tf32;
  box.l2_promotion_bytes = map.l2_promotion != 0 ? 32U << map.l2_promotion : 0;

  RowRun row{.address = map.address};
  if (map.interleave != 0) {
    box.pitch = box.row_bytes = row.bytes = chunk_bytes * map.interleave;
  } else {
    const std::int64_t element = bytes_of(map.type);
    box.row_bytes = map.dimensions[0].box * element;
    box.pitch = map.swizzle != 0 ? map.swizzle_span() : box.row_bytes;
    const std::int64_t start = request.coordinates[0] * element;
    const std::int64_t from = std::max<std::int64_t>(start, 0);
    const std::int64_t to = std::min(start + box.row_bytes,
                                     static_cast<std::int64_t>(map.dimensions[0].size) * element);
    if (from >= to) return box;
    box.skipped_bytes = from - start;
    row.address += from;
    row.bytes = to - from;
  }
  box.inside = runs_inside(axes, box.rows, row);
  return box;
}

}  // namespace tilecheck::exec
