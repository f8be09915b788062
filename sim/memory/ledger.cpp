#include "sim/memory/ledger.h"

#include <algorithm>
#include <limits>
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
  std::ranges::fill(l2_.write_backs(), WriteBacks{});
  accounts_ = {};
}

Accounts Ledger::end_launch() {
  charge_write_backs();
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

void Ledger::open_tab(events::SiteId site, std::uint64_t address) {
  settle(site);
  tabs_[site].range = tensors_.find(address);
  tabs_[site].writer.reset();
}

void Ledger::settle(events::SiteId site) {
  accounts_.add(site, tabs_[site].range.tensor, std::exchange(tabs_[site].counters, {}));
}

Writer Ledger::enrol(Author author) {
  if (const auto known = writers_.find(author); known != writers_.end()) return known->second;
  if (authors_.size() > std::numeric_limits<std::underlying_type_t<Writer>>::max()) {
    // The numbers have run out, so what is dirty now will be written back as other memory.
    charge_write_backs();
    forget_writers();
    l2_.replace_writers(Writer{1});
  }
  authors_.push_back(author);
  return writers_[author] = static_cast<Writer>(authors_.size() - 1);
}

void Ledger::forget_writers() {
  authors_ = {{TensorMap::profiler}, {TensorMap::unknown}};
  writers_.clear();
  for (Tab& tab : tabs_) tab.writer.reset();
}

void Ledger::charge_write_backs() {
  const std::span<WriteBacks> all = l2_.write_backs();
  for (std::size_t writer = 0; writer < all.size(); ++writer) {
    const auto [written, completed] = std::exchange(all[writer], {});
    if (written + completed == 0) continue;
    const Author& author = authors_[writer];
    const std::uint32_t site = author.site - first_site_;
    const std::uint32_t other =
        author.tensor == TensorMap::profiler ? Accounts::profiler : Accounts::earlier_work;
    accounts_.add(site < tabs_.size() ? site : other, author.tensor,
                  {.l2_lookups = completed, .dram_reads = completed, .dram_writes = written});
  }
}

}  // namespace tilecheck::memory
