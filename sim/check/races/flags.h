// What passes between threads through atomic, relaxed and volatile accesses.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <unordered_map>

#include "sim/check/races/running_launch.h"
#include "sim/check/races/warp_order.h"
#include "sim/events/access.h"

namespace tilecheck::check::races {

// One cluster's view of them. A store starts a location afresh, and an atomic adds to what it has.
class Flags {
 public:
  void start(RunningLaunch& launch, std::uint64_t cluster);

  // Before the access itself is checked.
  void read(const events::Access& access, std::uint32_t rank, WarpOrder& warp);
  // After it.
  void write(const events::Access& access, std::uint32_t rank, WarpOrder& warp);

 private:
  // What has been released to the block of each rank, and to the cluster.
  struct Location {
    boost::container::small_vector<SharedKnowledge, 1> blocks;
    SharedKnowledge cluster;
  };

  const SharedKnowledge& from_grid(const GridClock& grid);
  const GridClock& for_grid(const SharedKnowledge& knowledge);

  RunningLaunch* launch_ = nullptr;
  std::uint64_t cluster_ = 0;
  std::unordered_map<std::uint64_t, Location> locations_;

  // The latest conversions, since a loop repeats them.
  SharedKnowledge received_;
  SharedKnowledge sent_;
  GridClock sent_as_;
};

}  // namespace tilecheck::check::races
