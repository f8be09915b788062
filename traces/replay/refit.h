// Fits recorded launches to another device, and refuses those that could not end there.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <vector>

#include "sim/devices/profile.h"
#include "traces/replay/relay.h"

namespace tilecheck::traces {

// Its calls throw Unreplayable.
class Refit final : public Relay {
 public:
  // `reordered` says that blocks do not come in their recorded order.
  Refit(const devices::Profile& recorded, const devices::Profile& device, bool reordered,
        stream::TraceSink& next);

  void begin_launch(const stream::LaunchRecord& launch) override;
  void add_block(stream::BlockStream& stream) override;
  void end_launch(stream::LaunchEnd end) override;

 private:
  // What is left of a warp when only its waits and signals are kept.
  struct Warp {
    std::uint32_t rank = 0;
    std::vector<stream::Step> steps;
    std::size_t next = 0;
  };
  struct Cluster {
    std::vector<events::Dim3> blocks;
    std::vector<std::vector<std::uint32_t>> missing_arrivals;  // by rank and meeting
    std::vector<Warp> warps;
  };

  void keep_waits(const stream::BlockStream& stream);
  void run_until_fewer_than(std::size_t clusters);
  bool advance(Cluster& cluster, Warp& warp);
  static const Warp* flag_waiter(const Cluster& cluster);

  const devices::Profile& recorded_;
  const devices::Profile& device_;
  bool reordered_;
  stream::LaunchRecord launch_;
  bool checks_waits_ = false;
  std::size_t places_ = 0;
  std::list<Cluster> resident_;
  std::map<std::uint32_t, std::int64_t> flag_writes_;
};

}  // namespace tilecheck::traces
