// A block's stream, laid out for the untimed replay.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/code.h"
#include "sim/memory/ledger.h"
#include "sim/memory/requests.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::memory {

// A thousand are resident, and take turns, so what a step needs lies in few of the host's lines.
class ResidentBlock {
 public:
  struct Run {
    std::uint64_t times = 0;  // that it has been made
    Cycles passes = 0;        // of all its accesses
    bool is_bulk = false;
    // The rest are of its last access alone.
    bool loads = false;
    SharedPasses last;
    events::SiteId site = 0;
    std::uint32_t before = 0;
  };

  void load(const stream::BlockStream& stream, const events::Code& code);
  // Charges the runs that have been made to their sites.
  void settle(Ledger& ledger);

  // The steps of all its warps, one warp after the other.
  [[nodiscard]] const std::uint32_t* words() const { return words_.data(); }
  [[nodiscard]] const AccessPlan* plans() const { return plans_.data(); }  // by pattern
  Run& run(std::uint32_t index) { return runs_[index]; }
  // What a Splitter needs.
  [[nodiscard]] const stream::BlockStream& shapes() const { return shapes_; }

 private:
  std::vector<Run> runs_;
  std::vector<std::uint32_t> words_;
  std::vector<AccessPlan> plans_;
  std::vector<SharedPasses> passes_;  // by pattern
  stream::BlockStream shapes_;
};

}  // namespace tilecheck::memory
