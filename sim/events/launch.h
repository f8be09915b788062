// What is launched, and where its instructions came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tilecheck::events {

inline constexpr unsigned warp_size = 32;
using LaneMask = std::uint32_t;  // bit i is lane i
inline constexpr LaneMask all_lanes = ~LaneMask{0};

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  [[nodiscard]] std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

// x runs fastest.
Dim3 coordinates_of(std::uint64_t index, const Dim3& extent);

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

// One PTX instruction. Events name it by its index in the kernel's table of sites.
struct Site {
  std::string instruction;  // "ld.global.f32"
  std::uint32_t ptx_line = 0;
  std::vector<SourceLine> lines;  // innermost first, through inlining; none without -lineinfo
};
using SiteId = std::uint32_t;

struct BlockId {
  Dim3 index{0, 0, 0};
  // Its place in the order in which the hardware hands blocks out: cluster by cluster, x fastest.
  std::uint64_t ordinal = 0;
};

struct LaunchShape {
  Dim3 grid;  // in blocks
  Dim3 block;
  Dim3 cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t sm_count = 1;
  std::uint32_t blocks_per_sm = 1;  // what occupancy allows

  [[nodiscard]] Dim3 cluster_grid() const;
  [[nodiscard]] BlockId block_id(std::uint64_t cluster_ordinal, std::uint32_t rank) const;
};

}  // namespace tilecheck::events
