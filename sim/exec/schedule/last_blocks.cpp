#include "sim/exec/schedule/last_blocks.h"

#include <algorithm>

namespace tilecheck::exec {
namespace {

std::uint64_t last_blocks = 0;

}  // namespace

void run_only_last_blocks(std::uint64_t count) { last_blocks = count; }

std::uint64_t clusters_left_out(const events::LaunchShape& shape) {
  const std::uint64_t blocks = std::min(last_blocks, shape.grid.count());
  return blocks == 0 ? 0 : (shape.grid.count() - blocks) / shape.cluster.count();
}

}  // namespace tilecheck::exec
