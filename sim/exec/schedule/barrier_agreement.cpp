#include "sim/exec/schedule/barrier_agreement.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "sim/exec/decode/program.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

bool is_aligned(const events::Site& site) {
  return site.instruction.starts_with("bar.") ||
         site.instruction.find(".aligned") != std::string::npos;
}

// The compiler may copy one barrier of the source to several sites.
bool are_different_aligned_barriers(const Warp& warp, SiteId one, SiteId other) {
  const events::Site& a = warp.block->launch.program.sites[one];
  const events::Site& b = warp.block->launch.program.sites[other];
  const auto same = [](const events::SourceLine& x, const events::SourceLine& y) {
    return x.line == y.line && x.column == y.column && x.file == y.file;
  };
  return one != other && is_aligned(a) && is_aligned(b) &&
         (a.lines.empty() || !std::ranges::equal(a.lines, b.lines, same));
}

bool hands_work_between_warps(const events::Site& site) {
  const std::string& name = site.instruction;
  return name.starts_with("mbarrier.") || name.starts_with("setmaxnreg.") ||
         (name.starts_with("bar") && name.find(".arrive") != std::string::npos &&
          name.find(".cluster") == std::string::npos);
}

void report(Warp& warp, SiteId site, LaneMask lanes, SiteId other, std::string message) {
  events::Fault fault{FaultKind::divergence, std::move(message), {},
                      warp.block->id,        warp.index,         lanes};
  if (other != site) fault.other_site = warp.block->launch.program.sites[other];
  warp.block->cluster.output().faults.add(site, std::move(fault));
}

}  // namespace

void check_lanes_agree(Warp& warp, SiteId site, LaneMask lanes) {
  if (are_different_aligned_barriers(warp, site, warp.barrier_request.site)) {
    report(warp, site, lanes, warp.barrier_request.site,
           "these lanes reach this barrier while others of their warp wait at another place");
  }
}

void BarrierAgreement::check_closely(Warp& warp, const BarrierRequest& request,
                                     std::uint32_t first_warp, const BarrierRequest& first) {
  const auto threads_of = [&](const BarrierRequest& one) {
    return one.threads != 0 ? one.threads : warp.block->warps().size() * warp_size;
  };
  if (threads_of(request) != threads_of(first)) {
    return report(warp, request.site, request.lanes, first.site,
                  fmt::format("this warp expects {} threads at barrier {}, and warp {} expects {}",
                              threads_of(request), request.barrier, first_warp, threads_of(first)));
  }
  if (request.threads != 0 || first.threads != 0) return;
  for (const Crossing& crossing : crossings_) {
    if (crossing.missed == request.site && (crossing.warps >> warp.index & 1) != 0) {
      report(warp, request.site, request.lanes, crossing.site,
             "this warp is out of step: when others reached this barrier, it was at another, "
             "which they skip");
    }
  }
  if (!request.waits || !first.waits) return;
  if (!are_different_aligned_barriers(warp, request.site, first.site)) return;
  if (!has_roles_) {
    has_roles_ = std::ranges::any_of(warp.block->launch.program.sites, hands_work_between_warps);
  }
  if (*has_roles_) {
    add({request.site, first.site, 1U << warp.index});
    add({first.site, request.site, 1U << first_warp});
  } else {
    report(warp, request.site, request.lanes, first.site,
           fmt::format("this warp reaches the block's barrier here, and warp {} at another place; "
                       "all must reach the same __syncthreads",
                       first_warp));
  }
}

void BarrierAgreement::add(const Crossing& crossing) {
  const auto known = std::ranges::find_if(crossings_, [&](const Crossing& other) {
    return other.site == crossing.site && other.missed == crossing.missed;
  });
  if (known == crossings_.end()) {
    crossings_.push_back(crossing);
  } else {
    known->warps |= crossing.warps;
  }
}

}  // namespace tilecheck::exec
