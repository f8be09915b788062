// The caches between the SMs and DRAM. It has no clock: a replay decides who asks, and when.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/events/access.h"
#include "sim/memory/address_map.h"
#include "sim/memory/coalescer.h"
#include "sim/memory/l1_cache.h"
#include "sim/memory/l2_cache.h"
#include "sim/memory/request_merger.h"

namespace tilecheck::memory {

class Hierarchy {
 public:
  explicit Hierarchy(const devices::Profile& device);

  AddressMap& addresses() { return addresses_; }
  L2Cache& l2() { return l2_; }

  // Empties every L1, and gives it what is left by shared memory of this size.
  void begin_launch(std::uint64_t shared_bytes_per_sm);
  // Requests are merged only within a round.
  void next_round() { ++round_; }

  // SMs are numbered GPC by GPC.
  void access(std::uint32_t sm, const events::AccessMode& mode, const LineRequest& request);
  void access_around_l1(std::uint32_t sm, const events::AccessMode& mode,
                        const LineRequest& request);

 private:
  struct Sm {
    L1Cache l1;
    std::uint32_t gpc = 0;
    unsigned side = 0;
  };

  void send_to_l2(std::uint32_t sm, const events::AccessMode& mode, Line line, ByteMask bytes,
                  SectorMask sectors);

  std::uint32_t l1_bytes_;
  std::vector<std::uint32_t> carve_outs_;
  AddressMap addresses_;
  std::vector<Sm> sms_;
  std::vector<RequestMerger> mergers_;  // by GPC
  L2Cache l2_;
  std::uint32_t round_ = 0;
};

}  // namespace tilecheck::memory
