// Charges a launch's traffic to the instructions and the tensors that caused it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/memory/counters.h"
#include "sim/memory/l2_cache.h"
#include "sim/memory/tensor_map.h"

namespace tilecheck::memory {

// Both splits add up to the total.
struct Accounts {
  // Stand-ins for a site or a tensor.
  static constexpr std::uint32_t arithmetic = ~0U;
  static constexpr std::uint32_t shared_memory = ~1U;  // for a tensor only
  static constexpr std::uint32_t earlier_work = ~2U;   // for a site only, as is the next
  static constexpr std::uint32_t profiler = ~3U;

  Counters total;
  std::map<events::SiteId, Counters> sites;
  std::map<TensorId, Counters> tensors;

  void add(events::SiteId site, TensorId tensor, const Counters& counters);
};

// A write-back is charged to whatever wrote the line last, not to what pushed it out.
class Ledger {
 public:
  // What a site has caused since it last went to another tensor.
  struct Tab {
    TensorMap::Range range;
    Counters counters;
  };

  explicit Ledger(const TensorMap& tensors) : tensors_(tensors) {}

  void begin_launch(std::size_t sites);
  Accounts end_launch();

  Tab& tab(events::SiteId site, std::uint64_t address) {
    Tab& tab = tabs_[site];
    if (!tab.range.holds(address)) {
      settle(site);
      tab.range = tensors_.find(address);
    }
    return tab;
  }
  Counters& on_chip(events::SiteId site) { return on_chip_[site]; }
  void add_arithmetic(Cycles cycles) { arithmetic_ += cycles; }

  [[nodiscard]] Writer writer(events::SiteId site) const {
    return {tabs_[site].range.tensor, first_site_ + site};
  }
  void charge_write_back(Writer writer, unsigned sectors, unsigned completed);

 private:
  void settle(events::SiteId site);

  const TensorMap& tensors_;
  std::vector<Tab> tabs_;  // by site, as are the next
  std::vector<Counters> on_chip_;
  std::uint32_t first_site_ = 1;  // writers number the sites of all launches in one series
  Cycles arithmetic_ = 0;
  Writer last_writer_;
  Counters written_back_;  // for last_writer_
  Accounts accounts_;
};

}  // namespace tilecheck::memory
