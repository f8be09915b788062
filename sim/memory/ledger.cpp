#include "sim/memory/ledger.h"

#include <utility>

namespace tilecheck::memory {

void Accounts::add(events::SiteId site, TensorId tensor, const Counters& counters) {
  if (counters == Counters{}) return;
  total += counters;
  sites[site] += counters;
  tensors[tensor] += counters;
}

void Ledger::begin_launch(std::size_t sites) {
  tabs_.assign(sites, {});
  on_chip_.assign(sites, {});
  arithmetic_ = 0;
  written_back_ = {};
  accounts_ = {};
}

Accounts Ledger::end_launch() {
  charge_write_back({.tensor = ~0U}, 0, 0);
  for (events::SiteId site = 0; site < tabs_.size(); ++site) {
    settle(site);
    accounts_.add(site, Accounts::shared_memory, on_chip_[site]);
  }
  accounts_.add(Accounts::arithmetic, Accounts::arithmetic,
                {.sm_cycles = static_cast<std::uint64_t>(arithmetic_)});
  first_site_ += tabs_.size();
  tabs_.clear();
  return std::move(accounts_);
}

void Ledger::charge_write_back(Writer writer, unsigned sectors, unsigned completed) {
  const std::uint32_t site = writer.site - first_site_;
  Counters* counters = &written_back_;
  if (site < tabs_.size() && tabs_[site].range.tensor == writer.tensor) {
    counters = &tabs_[site].counters;
  } else if (writer.tensor != last_writer_.tensor || writer.site != last_writer_.site) {
    const Writer last = std::exchange(last_writer_, writer);
    const std::uint32_t other =
        last.tensor == TensorMap::profiler ? Accounts::profiler : Accounts::earlier_work;
    const std::uint32_t last_site = last.site - first_site_;
    accounts_.add(last_site < tabs_.size() ? last_site : other, last.tensor,
                  std::exchange(written_back_, {}));
  }
  counters->dram_writes += sectors;
  counters->dram_reads += completed;
  counters->l2_lookups += completed;
}

void Ledger::settle(events::SiteId site) {
  accounts_.add(site, tabs_[site].range.tensor, std::exchange(tabs_[site].counters, {}));
}

}  // namespace tilecheck::memory
