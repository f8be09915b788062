// Charges a launch's traffic to the instructions and the tensors that caused it.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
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
    std::optional<Writer> writer;
  };

  Ledger(const TensorMap& tensors, L2Cache& l2) : tensors_(tensors), l2_(l2) { forget_writers(); }

  void begin_launch(std::size_t sites);
  Accounts end_launch();

  Tab& tab(events::SiteId site, std::uint64_t address) {
    Tab& tab = tabs_[site];
    if (!tab.range.holds(address)) open_tab(site, address);
    return tab;
  }
  Counters& on_chip(events::SiteId site) { return on_chip_[site]; }
  void add_arithmetic(Cycles cycles) { arithmetic_ += cycles; }

  // These say who makes the writes that follow: a site, on its tab, or a copy.
  void begin_writes(events::SiteId site) {
    Tab& tab = tabs_[site];
    l2_.set_writer(tab.writer ? *tab.writer
                              : tab.writer.emplace(enrol({tab.range.tensor, first_site_ + site})));
  }
  void begin_copy(TensorId tensor) { l2_.set_writer(enrol({tensor})); }

 private:
  struct Author {
    TensorId tensor = 0;
    std::uint32_t site = 0;  // in one series for all launches; 0 for none

    auto operator<=>(const Author&) const = default;
  };

  void open_tab(events::SiteId site, std::uint64_t address);
  void settle(events::SiteId site);
  Writer enrol(Author author);
  void forget_writers();
  void charge_write_backs();

  const TensorMap& tensors_;
  L2Cache& l2_;
  std::vector<Tab> tabs_;  // by site, as are the next
  std::vector<Counters> on_chip_;
  std::uint32_t first_site_ = 1;
  Cycles arithmetic_ = 0;
  std::vector<Author> authors_;  // by Writer
  std::map<Author, Writer> writers_;
  Accounts accounts_;
};

}  // namespace tilecheck::memory
