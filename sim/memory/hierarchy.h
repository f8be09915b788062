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
#include "sim/memory/outcome.h"
#include "sim/memory/request_merger.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// Nsight Compute's --cache-control: whether the caches are emptied before each launch.
enum class CacheControl : std::uint8_t { all, none };

// One for the life of a process, told of everything in the order in which it happens.
class Hierarchy {
 public:
  Hierarchy(const devices::Profile& device, CacheControl cache_control);

  AddressMap& addresses() { return addresses_; }
  L2Cache& l2() { return l2_; }

  // Allocations, copies, and the size of the persisting part of L2.
  void on_host_event(const stream::HostEvent& event);
  // Empties every L1 and gives it what shared memory leaves. Time starts again from 0.
  void begin_launch(const stream::LaunchRecord& launch);
  // For the accesses that follow. A request can be shared until its reply is back, which takes
  // `dram_backlog` longer than usual if it comes from DRAM.
  void set_time(Cycles now, Cycles dram_backlog = 0) {
    now_ = launch_start_ + now;
    dram_backlog_ = dram_backlog;
  }

  // A hint to the host that this access will soon come. The model is far larger than its caches.
  void prepare(std::uint32_t sm, const LineRequest& request) {
    const Line line = addresses_.translate(request.address);
    l2_.prepare(line);
    __builtin_prefetch(&mergers_[sms_[sm].gpc].latest(line, request.bytes.touched_sectors()));
  }

  // SMs are numbered GPC by GPC.
  Outcome access(std::uint32_t sm, const events::AccessMode& mode, const LineRequest& request);
  Outcome access_around_l1(std::uint32_t sm, const events::AccessMode& mode,
                           const LineRequest& request);

 private:
  struct Sm {
    L1Cache l1;
    std::uint32_t gpc = 0;
    std::uint8_t side = 0;
  };

  void copy(const stream::HostEvent& event);
  void empty_l2();
  [[nodiscard]] std::uint32_t carve_out_for(const stream::LaunchRecord& launch) const;
  [[nodiscard]] events::Eviction eviction_of(const events::AccessMode& mode,
                                             std::uint64_t address) const;
  void send_to_l2(std::uint32_t sm, const events::AccessMode& mode, const LineRequest& request,
                  SectorMask sectors, Outcome& outcome);
  void load(std::uint32_t sm, L2Cache::Request request, SectorMask sectors, Outcome& outcome);
  [[nodiscard]] float latency_of(const Outcome& outcome) const;

  devices::Profile device_;
  CacheControl cache_control_;
  AddressMap addresses_;
  std::vector<Sm> sms_;
  std::vector<RequestMerger> mergers_;  // by GPC
  L2Cache l2_;
  stream::HostEvent copy_source_;  // until the copy's write comes
  events::PolicyWindow window_;
  std::uint32_t side_pattern_ = 0;
  PseudoRandom random_;
  Cycles launch_start_ = 0;
  Cycles last_reply_ = 0;
  Cycles now_ = 0;
  Cycles dram_backlog_ = 0;
};

}  // namespace tilecheck::memory
