// The launches and host copies that later work may still race with.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/check/races/cell.h"
#include "sim/check/races/copies.h"
#include "sim/check/races/global_shadow.h"
#include "sim/events/access.h"
#include "sim/events/order.h"

namespace tilecheck::check::races {

// What decides whether two atomic, relaxed or volatile accesses may be unordered.
struct StrongMode {
  events::Scope scope : 2 = events::Scope::block;
  bool rounds : 1 = false;
  std::uint8_t element_bytes : 5 = 0;

  bool operator==(const StrongMode&) const = default;
};

struct KernelRecord {
  KernelRecord(std::string name, std::span<const events::Site> sites);

  void set_copies(const Copies& copies);

  const std::string name;
  const std::vector<events::Site> sites;  // a copy, since the module may be unloaded
  const bool has_asynchronous_work;
  std::vector<std::atomic<StrongMode>> strong_modes;  // by site, once it has run
  bool needs_one_thread = false;                      // as an earlier launch has shown
  // By site, or empty if the kernel has none.
  std::vector<std::unique_ptr<SpareLanes>> spare_lanes;
  std::vector<std::uint32_t> twin_bits;
};

struct LaunchRecord {
  std::shared_ptr<KernelRecord> kernel;
  events::LaunchShape shape;
  events::Position position;
  CellFormat format;
};

struct TransferRecord : events::Transfer {
  events::Position position;

  [[nodiscard]] std::uint64_t end() const { return address + (rows - 1) * pitch + row_bytes; }
  // The first address of a range that it touches, or else the range's end.
  [[nodiscard]] std::uint64_t first_in(std::uint64_t from, std::uint64_t to) const;
};

class History {
 public:
  explicit History(GlobalShadow& shadow) : shadow_(shadow) {}

  // Gives the record's format its base. References to records last until forget().
  const LaunchRecord& add(LaunchRecord launch);
  void add(const TransferRecord& transfer);
  // Its cells stay in the shadow, but are nobody's.
  void remove_latest_launch();
  void forget(const events::TimelineClock& over);

  // Null if it is over for all future work.
  [[nodiscard]] const LaunchRecord* launch_of(Cell cell) const;
  // Cells below this are over for all future work.
  [[nodiscard]] Cell horizon() const {
    return launches_.empty() ? free_ : launches_.begin()->first;
  }
  // Cells below this are over for work that comes after the clock.
  [[nodiscard]] Cell floor_after(const events::TimelineClock& clock) const;
  [[nodiscard]] std::vector<const TransferRecord*> transfers_outside(
      const events::TimelineClock& clock) const;

 private:
  struct Timeline {
    std::deque<const LaunchRecord*> launches;
    std::deque<TransferRecord> transfers;
  };

  void renumber();

  GlobalShadow& shadow_;
  std::map<Cell, LaunchRecord> launches_;  // by base
  std::map<std::uint64_t, Timeline> timelines_;
  Cell free_ = 1;
};

}  // namespace tilecheck::check::races
