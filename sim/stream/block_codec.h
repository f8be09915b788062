// Blocks as bytes. Addresses are differences, so that a loop's turns, and a launch's blocks, repeat
// the same bytes and compress to almost nothing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/stream/trace.h"
#include "sim/stream/wire.h"

namespace tilecheck::stream {

// One object either writes or reads a launch's blocks, in order.
class BlockCodec {
 public:
  void begin_launch(const LaunchRecord& launch);
  void write(const BlockStream& block, Writer& out);
  // Checks all that one block can show.
  void read(Reader& in, BlockStream& block);
  // Checks the meetings of blocks that were read. The first has rank 0.
  void check_cluster(std::span<const BlockStream> cluster);

 private:
  // A step that names a meeting.
  struct Reference {
    std::uint32_t rank = 0;
    std::uint32_t meeting = 0;
    bool arrives = false;
  };

  void write_pattern(const Pattern& pattern, const BlockStream& block, Writer& out);
  void write_steps(const WarpStream& steps, Writer& out);
  void read_pattern(Reader& in, BlockStream& block);
  static void read_runs(Reader& in, BlockStream& block);
  void read_steps(Reader& source, const BlockStream& block, WarpStream& steps);
  void check_step(const Step& step);

  LaunchRecord launch_;
  std::uint64_t blocks_ = 0;
  std::uint32_t rank_ = 0;  // of the block that is being read, in its cluster
  events::Dim3 last_index_;
  std::vector<std::uint64_t> last_origins_;  // by site
  std::vector<std::uint32_t> last_offsets_;  // by pattern
  std::vector<Reference> references_;        // in the cluster so far
  std::vector<std::uint32_t> arrivals_;
};

}  // namespace tilecheck::stream
