#include "sim/memory/hierarchy.h"

#include <algorithm>

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using events::AccessMode;
using events::CacheOperator;
using events::Eviction;

// L1 is not coherent, so it cannot serve what other SMs must see.
bool uses_l1(const AccessMode& mode) {
  return (mode.kind == AccessKind::load || mode.kind == AccessKind::store) &&
         mode.cache != CacheOperator::cg && mode.cache != CacheOperator::cv &&
         (mode.order == events::Order::weak || mode.scope == events::Scope::block);
}

bool is_streaming(const AccessMode& mode) {
  return mode.cache == CacheOperator::cs || mode.cache == CacheOperator::lu ||
         mode.l2_eviction == Eviction::first || mode.l2_eviction == Eviction::no_allocate;
}

}  // namespace

Hierarchy::Hierarchy(const devices::Profile& device)
    : l1_bytes_(device.l1.bytes),
      carve_outs_(device.shared.carve_outs),
      mergers_(device.gpc_sms.size(), RequestMerger(device.l2.merged_requests)),
      l2_(device.l2) {
  for (std::uint32_t gpc = 0; gpc < device.gpc_sms.size(); ++gpc) {
    sms_.insert(sms_.end(), device.gpc_sms[gpc],
                {.l1 = {}, .gpc = gpc, .side = gpc % device.l2.partitions});
  }
}

void Hierarchy::begin_launch(std::uint64_t shared_bytes_per_sm) {
  const std::uint32_t carve_out =
      *std::lower_bound(carve_outs_.begin(), carve_outs_.end() - 1, shared_bytes_per_sm);
  for (Sm& sm : sms_) sm.l1.reset(l1_bytes_ - carve_out);
  next_round();
}

void Hierarchy::access(std::uint32_t sm, const AccessMode& mode, const LineRequest& request) {
  const Line line = addresses_.translate(request.address);
  SectorMask sectors = request.bytes.touched_sectors();
  if (uses_l1(mode)) {
    L1Cache& l1 = sms_[sm].l1;
    const bool allocate = mode.l1_eviction != Eviction::no_allocate;
    if (mode.kind == AccessKind::load) {
      sectors = l1.access(line, sectors, allocate);
    } else if (const SectorMask whole = request.bytes.whole_sectors(); whole != 0) {
      l1.access(line, whole, allocate);
    }
  }
  if (sectors != 0) send_to_l2(sm, mode, line, request.bytes, sectors);
}

void Hierarchy::access_around_l1(std::uint32_t sm, const AccessMode& mode,
                                 const LineRequest& request) {
  send_to_l2(sm, mode, addresses_.translate(request.address), request.bytes,
             request.bytes.touched_sectors());
}

void Hierarchy::send_to_l2(std::uint32_t sm, const AccessMode& mode, Line line, ByteMask bytes,
                           SectorMask sectors) {
  L2Cache::Request request{.line = line,
                           .side = sms_[sm].side,
                           .evict_first = is_streaming(mode),
                           .fetch_whole_line = mode.l2_prefetch_bytes >= line_bytes};
  switch (mode.kind) {
    case AccessKind::load:
      if (mergers_[sms_[sm].gpc].merges(line, sectors, sm, round_)) break;
      if (!l2_.read(request, sectors) && mode.l2_prefetch_bytes > line_bytes) {
        request.line = Line{static_cast<std::uint32_t>(line) ^ 1};
        l2_.prefetch(request, all_sectors);
      }
      break;
    case AccessKind::prefetch:
      l2_.prefetch(request, sectors);
      break;
    case AccessKind::store:
      l2_.write(request, bytes);
      break;
    case AccessKind::atomic:
    case AccessKind::reduction:
      l2_.atomic(request, sectors);
      break;
  }
}

}  // namespace tilecheck::memory
