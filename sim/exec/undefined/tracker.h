// Follows undefined values from launch to launch, and collects their uses.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "sim/events/fault.h"
#include "sim/exec/undefined/origins.h"

namespace tilecheck::exec::undefined {

// Where an undefined value does harm.
enum class Use : std::uint8_t { address, branch, guard, operand, printed };

// Launches that share a DeviceMemory share one of these, and that memory must keep shadows.
class Tracker {
 public:
  struct Occurrence {
    events::BlockId block;
    std::uint32_t warp = 0;
    events::LaneMask lanes = 0;
  };

  struct Options {
    bool follows_unwritten = true;  // or else only the results of skipped products are undefined
    bool skips_products = false;
  };
  explicit Tracker(const Options& options) : options_(options) {}

  [[nodiscard]] bool follows_unwritten() const { return options_.follows_unwritten; }
  [[nodiscard]] bool skips_products() const { return options_.skips_products; }

  void begin_launch() { has_skipped_ = false; }
  // Any thread may call this during a launch.
  void note_use(events::SiteId site, Use use, Tag tag, const Occurrence& occurrence);
  // Adds the launch's uses, in an order that does not depend on the host's threads.
  void end_launch(const DeviceMemory& memory, const std::vector<events::Site>& sites,
                  std::vector<events::Fault>& faults);

  // These two, too, are for any thread.
  void note_skip() {
    if (!has_skipped_.load(std::memory_order_relaxed)) has_skipped_ = true;
  }
  void note_missed_product() { misses_a_product_ = true; }
  // In the last launch.
  [[nodiscard]] bool has_skipped() const { return has_skipped_; }
  // The result of a skipped product has reached a use, which stopped its launch.
  [[nodiscard]] bool misses_a_product() const { return misses_a_product_; }

  OriginTable origins;

 private:
  struct Tally {
    Occurrence first;
    Tag tag;
    std::uint64_t count = 0;
  };

  Options options_;
  std::atomic<bool> has_skipped_ = false;
  std::atomic<bool> misses_a_product_ = false;
  std::mutex mutex_;
  std::map<std::tuple<events::SiteId, Use, std::uint32_t>, Tally> uses_;  // by origin, last
};

}  // namespace tilecheck::exec::undefined
