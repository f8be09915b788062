#include "sim/check/races/transfers.h"

#include <set>
#include <utility>

#include "sim/check/races/explain.h"

namespace tilecheck::check::races {
namespace {

std::optional<std::uint64_t> first_in_both(const TransferRecord& a, const TransferRecord& b) {
  const std::uint64_t end = std::min(a.end(), b.end());
  for (std::uint64_t at = b.address; at < end;) {
    const std::uint64_t in_a = a.first_in(at, end);
    at = b.first_in(in_a, end);
    if (at == in_a && at != end) return at;
  }
  return std::nullopt;
}

}  // namespace

void TransferCheck::run(const TransferRecord& transfer, const events::TimelineClock& after,
                        bool frees) const {
  for (const TransferRecord* earlier : history.transfers_outside(after)) {
    if (!transfer.writes && !earlier->writes) continue;
    // A call may work in place, as a product does that adds to its result.
    if (earlier->position == transfer.position) continue;
    if (const auto address = first_in_both(transfer, *earlier)) {
      merge(findings, explain({.transfer = transfer,
                               .frees = frees,
                               .address = *address,
                               .earlier_transfer = earlier},
                              tensors));
    }
  }

  const Cell floor = history.floor_after(after);
  if (history.launch_of(floor) == nullptr) return;
  std::set<std::pair<const KernelRecord*, SiteId>> reported;
  Cell harmless = 0;
  const auto examine = [&](Cell cell, Role role, std::uint64_t from, std::uint64_t to) {
    const LaunchRecord* launch = history.launch_of(cell);
    if (launch != nullptr && !launch->position.is_within(after)) {
      const std::uint64_t address = transfer.first_in(from, to);
      if (address == to) return;
      if (reported.emplace(launch->kernel.get(), launch->format.site(cell)).second) {
        findings.push_back(explain({transfer, frees, address, cell, role, launch}, tensors));
      }
    }
    harmless = cell;
  };
  shadow.for_each_touched(
      transfer.address, transfer.end() - transfer.address,
      [&](GlobalPage& page, std::uint64_t address, std::uint32_t /*bytes*/) {
        const std::uint64_t start = address - address % ShadowPage::size;
        for (const Plane& plane : page.planes()) {
          if (plane.stamp < floor || (!transfer.writes && !writes(plane.key.role))) continue;
          for (std::uint32_t i = 0; i < page.granule_count(); ++i) {
            const std::uint64_t from = start + i * page.granule_bytes();
            if (plane.cells[i] >= floor && plane.cells[i] != harmless)
              examine(plane.cells[i], plane.key.role, from, from + page.granule_bytes());
          }
        }
      });
}

}  // namespace tilecheck::check::races
