#include "sim/check/strays.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/events/stray_index.h"

namespace tilecheck::check {

class Strays::Block final : public events::BlockObserver {
 public:
  Block(const Strays& launch, const events::BlockId& id) : launch_(launch), id_(id) {}

  void on_access(const events::Access& access) override {
    if (access.space != events::Space::global || launch_.homes_[access.site].empty()) return;
    events::LaneMask lanes = 0;
    for (events::LaneMask rest = access.lanes; rest != 0; rest &= rest - 1) {
      if (is_stray(access.site, access.address(std::countr_zero(rest)))) lanes |= rest & -rest;
    }
    if (lanes == 0) return;
    note(access.site, access.mode, {id_.index, access.warp, lanes},
         access.address(std::countr_zero(lanes)), access.bytes);
  }

  void on_bulk_access(const events::BulkAccess& access) override {
    if (access.space != events::Space::global || !is_stray(access.site, access.base)) return;
    note(access.site, access.mode, {id_.index, access.warp, events::LaneMask{1} << access.lane},
         access.base, access.row_bytes);
  }

  std::map<events::SiteId, Stray> strays;

 private:
  // An access that only ends outside its tensor never gets this far.
  [[nodiscard]] bool is_stray(events::SiteId site, std::uint64_t address) const {
    const std::vector<const events::Tensor*>& homes = launch_.homes_[site];
    return !homes.empty() &&
           std::ranges::none_of(homes, [&](const auto* home) { return home->holds(address); });
  }

  void note(events::SiteId site, const events::AccessMode& mode, const Threads& threads,
            std::uint64_t address, std::uint32_t bytes) {
    if (mode.kind == events::AccessKind::prefetch) return;
    const Stray first{id_.ordinal, threads, address, bytes, mode.kind != events::AccessKind::load};
    ++strays.try_emplace(site, first).first->second.count;
  }

  const Strays& launch_;
  events::BlockId id_;
};

Strays::Strays(const events::TensorTable& tensors, PointerOrigins origins,
               const std::string& kernel)
    : tensors_(tensors), origins_(std::move(origins)), kernel_(kernel) {}

Strays::~Strays() = default;

void Strays::begin_launch(const events::LaunchShape& /*shape*/,
                          std::span<const events::Site> sites) {
  sites_ = sites;
  strays_.clear();
  homes_.assign(sites.size(), {});
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const auto origin = origins_.find(sites[site].ptx_line);
    if (origin == origins_.end()) continue;
    for (const events::Tensor& tensor : tensors_.allocation_at(origin->second)->tensors) {
      if (tensor.holds(origin->second)) homes_[site].push_back(&tensor);
    }
  }
}

events::BlockObserver* Strays::begin_block(const events::BlockId& block) {
  return (blocks_[block.ordinal] = std::make_unique<Block>(*this, block)).get();
}

void Strays::end_block(const events::BlockId& block, events::BlockObserver* /*observer*/) {
  const auto ended = blocks_.extract(block.ordinal);
  for (const auto& [site, stray] : ended.mapped()->strays) {
    Stray& kept = strays_[site];
    const std::uint64_t count = kept.count + stray.count;
    if (kept.count == 0 || stray.ordinal < kept.ordinal) kept = stray;
    kept.count = count;
  }
}

std::vector<Finding> Strays::findings() const {
  std::vector<Finding> findings;
  for (const auto& [site, stray] : strays_) {
    const events::Tensor& home = *homes_[site].front();
    findings.push_back(
        {.kind = Kind::out_of_bounds,
         .message = fmt::format("{}-byte {} at {}, which lands on {}{}", stray.bytes,
                                stray.writes ? "store" : "load", describe(home, stray.address),
                                tensors_.describe(stray.address),
                                events::diagnose_index(home, stray.address, stray.bytes)),
         .kernel = kernel_,
         .site = sites_[site],
         .threads = stray.threads,
         .count = stray.count,
         .place = events::Place{home.name, static_cast<std::int64_t>(stray.address - home.base)}});
  }
  return findings;
}

}  // namespace tilecheck::check
