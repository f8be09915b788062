// Between one GPC and L2: SMs that ask for the same sectors at about the same time share a request.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/memory/line.h"

namespace tilecheck::memory {

class RequestMerger {
 public:
  explicit RequestMerger(std::uint32_t most_sharers) : most_sharers_(most_sharers) {}

  // True if a request that another SM made in the same round serves this one too.
  bool merges(Line line, SectorMask sectors, std::uint32_t sm, std::uint32_t round) {
    const auto number = static_cast<std::uint32_t>(line);
    Request& open = open_[(number + number / entries * 613) % entries];
    if (open.line == line && open.round == round && open.last_sm != sm &&
        open.sharers < most_sharers_ && (sectors & ~open.sectors) == 0) {
      open.last_sm = static_cast<std::uint16_t>(sm);
      ++open.sharers;
      return true;
    }
    open = {.line = line,
            .round = round,
            .last_sm = static_cast<std::uint16_t>(sm),
            .sharers = 1,
            .sectors = sectors};
    return false;
  }

 private:
  static constexpr std::uint32_t entries = 2048;

  struct Request {
    Line line{};
    std::uint32_t round = 0;
    std::uint16_t last_sm = 0;
    std::uint8_t sharers = 0;
    SectorMask sectors = 0;
  };

  std::uint32_t most_sharers_;
  std::vector<Request> open_{entries};
};

}  // namespace tilecheck::memory
