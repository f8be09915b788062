#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {

events::Dim3 coordinates_of(std::uint64_t index, const events::Dim3& extent) {
  if (index < extent.x) return {static_cast<std::uint32_t>(index), 0, 0};
  return {static_cast<std::uint32_t>(index % extent.x),
          static_cast<std::uint32_t>(index / extent.x % extent.y),
          static_cast<std::uint32_t>(index / extent.x / extent.y)};
}

events::Dim3 Launch::cluster_grid() const {
  const events::Dim3& grid = shape().grid;
  const events::Dim3& cluster = shape().cluster;
  return {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
}

events::BlockId Launch::block_id(std::uint64_t cluster, std::uint32_t rank) const {
  const events::Dim3& size = shape().cluster;
  if (size.count() == 1) return {coordinates_of(cluster, shape().grid), cluster};
  const events::Dim3 outer = coordinates_of(cluster, cluster_grid());
  const events::Dim3 inner = coordinates_of(rank, size);
  return {{outer.x * size.x + inner.x, outer.y * size.y + inner.y, outer.z * size.z + inner.z},
          cluster * size.count() + rank};
}

}  // namespace tilecheck::exec
