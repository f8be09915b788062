#include "sim/events/launch.h"

namespace tilecheck::events {

Dim3 coordinates_of(std::uint64_t index, const Dim3& extent) {
  if (index < extent.x) return {static_cast<std::uint32_t>(index), 0, 0};
  return {static_cast<std::uint32_t>(index % extent.x),
          static_cast<std::uint32_t>(index / extent.x % extent.y),
          static_cast<std::uint32_t>(index / extent.x / extent.y)};
}

Dim3 LaunchShape::cluster_grid() const {
  return {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
}

BlockId LaunchShape::block_id(std::uint64_t cluster_ordinal, std::uint32_t rank) const {
  if (cluster.count() == 1) return {coordinates_of(cluster_ordinal, grid), cluster_ordinal};
  const Dim3 outer = coordinates_of(cluster_ordinal, cluster_grid());
  const Dim3 inner = coordinates_of(rank, cluster);
  return {
      {outer.x * cluster.x + inner.x, outer.y * cluster.y + inner.y, outer.z * cluster.z + inner.z},
      cluster_ordinal * cluster.count() + rank};
}

}  // namespace tilecheck::events
