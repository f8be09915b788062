// What the checkers of all of a launch's clusters share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/check/races/history.h"
#include "sim/check/races/knowledge.h"
#include "sim/events/order.h"

namespace tilecheck::check::races {

// The earlier work that a thread is not ordered after.
class ConcurrentWork {
 public:
  ConcurrentWork(const History& history, const events::TimelineClock& after);

  [[nodiscard]] bool has_transfers() const { return !transfers_.empty(); }
  // Calls visit(transfer, address) for each that touches the range.
  void for_each_transfer(
      std::uint64_t from, std::uint64_t to,
      const std::function<void(const TransferRecord&, std::uint64_t)>& visit) const;

  const events::TimelineClock& after;
  const Cell floor;  // cells below it are over

 private:
  std::vector<const TransferRecord*> transfers_;  // by address
  std::vector<std::uint64_t> furthest_ends_;      // of each and those before it
};

struct RunningLaunch {
  using SavePage = std::function<void(std::uint64_t address)>;

  RunningLaunch(const LaunchRecord& record, const History& history, GlobalShadow& shadow,
                const events::WorkOrder& order, unsigned shared_chunk_bits,
                bool strict_proxy_fences, const SavePage& save_page);

  // Before each access to a page.
  std::unique_lock<GlobalPage> open(GlobalPage& page, std::uint64_t address, std::uint32_t bytes,
                                    bool writes) {
    std::unique_lock lock(page, std::defer_lock);
    if (is_parallel()) lock.lock();
    if (page.launch != format().base()) [[unlikely]] {
      // Granules that earlier launches split can be whole again.
      if (page.launch < horizon && page.granule_bytes() < bytes) page.forget_all();
      page.launch = format().base();
      page.was_written = page.forgot_accesses = false;
    }
    if (writes && is_parallel()) {
      if (!std::exchange(page.was_written, true)) save_page(address);
      if (page.forgot_accesses) may_have_missed.store(true, std::memory_order_relaxed);
    }
    return lock;
  }

  const LaunchRecord& record;
  const History& history;
  GlobalShadow& shadow;
  const std::array<ConcurrentWork, 2> concurrent;  // before and after griddepcontrol.wait
  const Cell horizon;
  const unsigned shared_chunk_bits;  // 64 such chunks cover a block's shared memory
  const bool strict_proxy_fences;
  const SavePage& save_page;  // set if blocks run on several host threads

  // The outcome depends on the host's threads, so checking has stopped.
  std::atomic<bool> must_rerun = false;
  // A page was written after some access to it had been forgotten.
  std::atomic<bool> may_have_missed = false;
  // These two change only in strong accesses, which blocks make one at a time.
  std::unordered_map<std::uint64_t, GridClock> flags{};
  bool has_released = false;

  [[nodiscard]] const CellFormat& format() const { return record.format; }
  [[nodiscard]] bool is_parallel() const { return save_page != nullptr; }
};

}  // namespace tilecheck::check::races
