// One resident block: its warps, shared memory and barriers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/events/observer.h"
#include "sim/exec/schedule/barrier_agreement.h"
#include "sim/exec/schedule/mbarrier.h"
#include "sim/exec/schedule/warp.h"
#include "sim/exec/spaces/address_space.h"
#include "sim/exec/spaces/pages.h"

namespace tilecheck::exec {

class Cluster;
struct Launch;
namespace undefined {
class BlockShadow;
}

// Made once for a place in a cluster, and started again for each block that runs there.
class Block {
 public:
  static constexpr unsigned barrier_count = 16;
  // Vector loads may read this far past the end of shared memory.
  static constexpr std::uint32_t shared_slack = 128;

  Block(const Launch& launch, Cluster& cluster, std::uint32_t rank);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  void start(const events::BlockId& block_id, events::BlockObserver* observer);

  [[nodiscard]] std::span<Warp> warps() { return warps_; }
  [[nodiscard]] bool finished() const { return live_warps_ == 0; }

  // All of the warp's live lanes have made its barrier_request.
  void arrive(Warp& warp);
  void on_exit(const Warp& warp);
  // For a hang's report: the barrier that the warp waits at.
  [[nodiscard]] std::string describe_barrier_of(const Warp& warp) const;

  const Launch& launch;
  Cluster& cluster;
  const std::uint32_t rank;  // in its cluster
  events::BlockId id;

  // Shared addresses [shared_start, shared_start + shared_bytes) are the bytes at `shared`.
  const std::uint32_t shared_start;
  const std::uint32_t shared_bytes;
  std::byte* shared = nullptr;
  MbarrierTable mbarriers;
  std::unique_ptr<undefined::BlockShadow> shadow;  // null unless undefined values are tracked

 private:
  struct Barrier {
    std::uint32_t arrivals = 0;
    std::uint32_t arrived_warps = 0;     // a mask
    std::uint32_t expected_threads = 0;  // 0 for the whole block
    std::uint32_t waiting_warps = 0;     // a mask
    std::uint32_t threads = 0;
    std::uint32_t true_predicates = 0;
    std::uint32_t first_warp = 0;
    BarrierRequest first;
  };

  [[nodiscard]] std::uint32_t expected_warps(const Barrier& barrier) const;
  void start_stacks(Warp& warp) const;
  void release_if_complete(std::uint32_t index);

  Pages storage_;  // shared memory, registers, then stacks
  std::vector<Warp> warps_;
  std::uint32_t live_warps_ = 0;  // a mask
  bool barriers_used_ = false;
  std::array<Barrier, barrier_count> barriers_{};
  BarrierAgreement agreement_;
};

}  // namespace tilecheck::exec
