#include "sim/check/races/running_launch.h"

#include <algorithm>
#include <tuple>

namespace tilecheck::check::races {

ConcurrentWork::ConcurrentWork(const History& history, const events::TimelineClock& after)
    : after(after),
      floor(history.floor_after(after)),
      transfers_(history.transfers_outside(after)) {
  std::ranges::sort(transfers_, {}, [](const TransferRecord* transfer) {
    return std::tuple(transfer->address, transfer->position.timeline, transfer->position.number);
  });
  std::uint64_t furthest = 0;
  for (const TransferRecord* transfer : transfers_) {
    furthest_ends_.push_back(furthest = std::max(furthest, transfer->end()));
  }
}

void ConcurrentWork::for_each_transfer(
    std::uint64_t from, std::uint64_t to,
    const std::function<void(const TransferRecord&, std::uint64_t)>& visit) const {
  std::size_t i = std::ranges::upper_bound(furthest_ends_, from) - furthest_ends_.begin();
  for (; i < transfers_.size() && transfers_[i]->address < to; ++i) {
    if (const std::uint64_t at = transfers_[i]->first_in(from, to); at != to)
      visit(*transfers_[i], at);
  }
}

RunningLaunch::RunningLaunch(const LaunchRecord& record, const History& history,
                             GlobalShadow& shadow, const events::WorkOrder& order,
                             unsigned shared_chunk_bits, bool strict_proxy_fences,
                             const SavePage& save_page)
    : record(record),
      history(history),
      shadow(shadow),
      concurrent{
          ConcurrentWork(history, order.after),
          ConcurrentWork(history, order.overlaps_predecessor ? order.after_wait : order.after)},
      horizon(history.horizon()),
      shared_chunk_bits(shared_chunk_bits),
      strict_proxy_fences(strict_proxy_fences),
      save_page(save_page) {}

}  // namespace tilecheck::check::races
