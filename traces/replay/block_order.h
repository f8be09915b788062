// Hands a launch's blocks out in another order than the hardware's.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

#include "traces/replay/relay.h"

namespace tilecheck::traces {

struct BlockOrder {
  enum class Kind : std::uint8_t { recorded, reverse, columns, panels, random };

  // "recorded", "reverse", "columns", "panel:ROWS" or "random". Throws std::invalid_argument.
  static BlockOrder parse(std::string_view text);

  // For each place in the order, the recorded place of the cluster that takes it.
  [[nodiscard]] std::vector<std::uint64_t> over(const events::Dim3& clusters) const;

  Kind kind = Kind::recorded;
  std::uint32_t panel_rows = 0;
};

// A launch waits in a scratch file until its last block has come. Clusters stay together.
class Reorder final : public Relay {
 public:
  Reorder(BlockOrder order, const std::filesystem::path& scratch, stream::TraceSink& next);

  void begin_launch(const stream::LaunchRecord& launch) override;
  void add_block(stream::BlockStream& stream) override;
  void end_launch(stream::LaunchEnd end) override;

 private:
  void load(std::uint64_t ordinal, stream::BlockStream& stream);

  BlockOrder order_;
  std::filesystem::path scratch_path_;
  std::fstream scratch_;
  events::LaunchShape shape_;
  std::vector<std::uint64_t> offsets_;  // of each block, and of the end
  std::vector<char> plain_;
  std::vector<char> packed_;
};

}  // namespace tilecheck::traces
