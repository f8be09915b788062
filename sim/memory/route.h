// What an instruction's modifiers ask of the caches.
#pragma once

#include "sim/events/access.h"
#include "sim/memory/l2_cache.h"

namespace tilecheck::memory {

struct Route {
  events::AccessKind kind = events::AccessKind::load;
  bool uses_l1 = false;
  bool allocates_in_l1 = false;
  events::Eviction eviction = events::Eviction::normal;  // in L2
  L2Cache::Fetch fetch = L2Cache::Fetch::usual;
  bool fetches_neighbour = false;
  bool is_bulk = false;
  bool is_asynchronous = false;
};

inline Route route_of(const events::AccessMode& mode, bool is_bulk) {
  using events::AccessKind;
  using events::CacheOperator;
  using events::Eviction;
  // L1 is not coherent, so it cannot serve what other SMs must see.
  const bool uses_l1 = !is_bulk &&
                       (mode.kind == AccessKind::load || mode.kind == AccessKind::store) &&
                       mode.cache != CacheOperator::cg && mode.cache != CacheOperator::cv &&
                       (mode.order == events::Order::weak || mode.scope == events::Scope::block);
  const bool streams = mode.cache == CacheOperator::cs || mode.cache == CacheOperator::lu ||
                       mode.l1_eviction == Eviction::no_allocate;
  const bool whole_line = mode.l2_prefetch_bytes >= line_bytes ||
                          (mode.kind == AccessKind::prefetch && !mode.asynchronous);
  return {.kind = mode.kind,
          .uses_l1 = uses_l1,
          .allocates_in_l1 = mode.l1_eviction != Eviction::no_allocate,
          .eviction =
              mode.l2_eviction == Eviction::normal && streams ? Eviction::first : mode.l2_eviction,
          .fetch = whole_line ? L2Cache::Fetch::whole_line : L2Cache::Fetch::usual,
          .fetches_neighbour = mode.l2_prefetch_bytes > line_bytes,
          .is_bulk = is_bulk,
          .is_asynchronous = mode.asynchronous};
}

}  // namespace tilecheck::memory
