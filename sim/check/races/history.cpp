#include "sim/check/races/history.h"

#include <algorithm>
#include <utility>

namespace tilecheck::check::races {
namespace {

bool is_asynchronous(const events::Site& site) {
  return site.instruction.find("async") != std::string::npos;
}

}  // namespace

KernelRecord::KernelRecord(std::string name, std::span<const events::Site> sites)
    : name(std::move(name)),
      sites(sites.begin(), sites.end()),
      has_asynchronous_work(std::ranges::any_of(sites, is_asynchronous)),
      strong_modes(sites.size()) {}

void KernelRecord::set_copies(const Copies& copies) {
  if (copies.loads.empty() && copies.stores.empty()) return;
  for (const events::Site& site : sites) {
    const auto load = copies.loads.find(site.ptx_line);
    spare_lanes.push_back(load != copies.loads.end() ? std::make_unique<SpareLanes>(load->second)
                                                     : nullptr);
    const auto store = copies.stores.find(site.ptx_line);
    twin_bits.push_back(store != copies.stores.end() ? store->second : 0);
  }
}

std::uint64_t TransferRecord::first_in(std::uint64_t from, std::uint64_t to) const {
  from = std::max(from, address);
  if (rows > 1 && pitch > row_bytes && (from - address) % pitch >= row_bytes) {
    from += pitch - (from - address) % pitch;
  }
  return from < end() ? std::min(from, to) : to;
}

const LaunchRecord& History::add(LaunchRecord launch) {
  if (!launch.format.place_at(free_)) {
    renumber();
    launch.format.place_at(free_);
  }
  free_ = launch.format.end();
  const LaunchRecord& record = launches_[launch.format.base()] = launch;
  timelines_[record.position.timeline].launches.push_back(&record);
  return record;
}

void History::add(const TransferRecord& transfer) {
  timelines_[transfer.position.timeline].transfers.push_back(transfer);
}

void History::remove_latest_launch() {
  const auto latest = std::prev(launches_.end());
  timelines_[latest->second.position.timeline].launches.pop_back();
  launches_.erase(latest);
}

void History::forget(const events::TimelineClock& over) {
  for (auto& [number, timeline] : timelines_) {
    while (!timeline.launches.empty() && timeline.launches.front()->position.is_within(over)) {
      launches_.erase(timeline.launches.front()->format.base());
      timeline.launches.pop_front();
    }
    while (!timeline.transfers.empty() && timeline.transfers.front().position.is_within(over)) {
      timeline.transfers.pop_front();
    }
  }
}

const LaunchRecord* History::launch_of(Cell cell) const {
  const auto next = launches_.upper_bound(cell);
  if (next == launches_.begin()) return nullptr;
  const LaunchRecord& launch = std::prev(next)->second;
  return cell < launch.format.end() ? &launch : nullptr;
}

Cell History::floor_after(const events::TimelineClock& clock) const {
  Cell floor = free_;
  for (const auto& [number, timeline] : timelines_) {
    const auto first = std::ranges::partition_point(
        timeline.launches,
        [&](const LaunchRecord* launch) { return launch->position.is_within(clock); });
    if (first != timeline.launches.end()) floor = std::min(floor, (*first)->format.base());
  }
  return floor;
}

std::vector<const TransferRecord*> History::transfers_outside(
    const events::TimelineClock& clock) const {
  std::vector<const TransferRecord*> transfers;
  for (const auto& [number, timeline] : timelines_) {
    auto transfer = std::ranges::partition_point(
        timeline.transfers,
        [&](const TransferRecord& record) { return record.position.is_within(clock); });
    for (; transfer != timeline.transfers.end(); ++transfer) transfers.push_back(&*transfer);
  }
  return transfers;
}

// The cells have run out. Times matter only while a launch runs, so dropping them makes room.
void History::renumber() {
  std::map<Cell, CellFormat> formats;  // by the old base
  free_ = 1;
  for (const auto& [base, launch] : launches_) {
    CellFormat& format = formats[base] = launch.format.without_times();
    format.place_at(free_);
    free_ = format.end();
  }
  const auto renumbered = [&](Cell cell) -> Cell {
    const LaunchRecord* launch = launch_of(cell);
    if (launch == nullptr) return 0;
    const CellFormat& from = launch->format;
    const CellFormat& to = formats.at(from.base());
    return to.first_of(from.cluster(cell)) + to.pack(from.actor(cell), 0, from.site(cell)) +
           cell % (1 << CellLanes::bits);
  };
  shadow_.for_each_touched(0, ~std::uint64_t{0},
                           [&](GlobalPage& page, std::uint64_t, std::uint32_t) {
                             page.launch = 0;
                             for (Plane& plane : page.planes()) {
                               const std::span cells(plane.cells.get(), page.granule_count());
                               std::ranges::transform(cells, cells.begin(), renumbered);
                               plane.stamp = std::ranges::max(cells);
                               page.launch = std::max(page.launch, plane.stamp);
                             }
                           });

  std::map<Cell, LaunchRecord> launches;
  for (const auto& [base, format] : formats) {
    auto node = launches_.extract(base);
    node.key() = format.base();
    node.mapped().format = format;
    launches.insert(std::move(node));
  }
  launches_ = std::move(launches);
}

}  // namespace tilecheck::check::races
