#include "sim/exec/instructions/access_mode.h"

#include <algorithm>

namespace tilecheck::exec {
namespace {

using events::CacheOperator;
using events::Eviction;
using events::Order;
using events::Scope;

CacheOperator take_cache_operator(Decoder& decoder) {
  using enum CacheOperator;
  const bool read_only = decoder.take("nc");
  return decoder
      .take_choice<CacheOperator>(
          {{"ca", ca}, {"cg", cg}, {"cs", cs}, {"lu", lu}, {"cv", cv}, {"wb", wb}, {"wt", wt}})
      .value_or(read_only ? nc : none);
}

Eviction take_eviction(Decoder& decoder, const std::string& cache) {
  using enum Eviction;
  return decoder
      .take_choice<Eviction>({{cache + "::evict_normal", normal},
                              {cache + "::evict_first", first},
                              {cache + "::evict_last", last},
                              {cache + "::evict_unchanged", unchanged},
                              {cache + "::no_allocate", no_allocate}})
      .value_or(normal);
}

}  // namespace

std::optional<Scope> take_scope(Decoder& decoder) {
  return decoder.take_choice<Scope>({{"cta", Scope::block},
                                     {"cluster", Scope::cluster},
                                     {"gpu", Scope::device},
                                     {"sys", Scope::system}});
}

events::AccessMode take_access_mode(Decoder& decoder, events::AccessKind kind,
                                    std::size_t operands) {
  const bool is_atomic =
      kind == events::AccessKind::atomic || kind == events::AccessKind::reduction;
  const bool is_volatile = decoder.take("volatile");
  decoder.take("mmio");
  events::AccessMode mode{.kind = kind};
  mode.order = decoder
                   .take_choice<Order>({{"weak", Order::weak},
                                        {"relaxed", Order::relaxed},
                                        {"acquire", Order::acquire},
                                        {"release", Order::release},
                                        {"acq_rel", Order::acquire_release}})
                   .value_or(is_atomic || is_volatile ? Order::relaxed : Order::weak);
  mode.scope = take_scope(decoder).value_or(is_volatile ? Scope::system : Scope::device);
  mode.cache = take_cache_operator(decoder);
  mode.l1_eviction = take_eviction(decoder, "L1");
  mode.l2_eviction = take_eviction(decoder, "L2");
  mode.l2_prefetch_bytes =
      decoder.take_choice<std::uint16_t>({{"L2::64B", 64}, {"L2::128B", 128}, {"L2::256B", 256}})
          .value_or(0);
  decoder.expect_operands(operands + (decoder.take("L2::cache_hint") ? 1 : 0));
  return mode;
}

void add_policy_operand(Decoder& decoder, std::size_t writes, std::vector<Value>& reads,
                        AccessRequest& request) {
  if (std::ranges::count(decoder.instruction().modifiers, "L2::cache_hint") == 0) return;
  request.policy_operand = static_cast<std::uint8_t>(writes + reads.size());
  reads.push_back(decoder.read(decoder.operand_count() - 1, ptx::Type::b64));
}

}  // namespace tilecheck::exec
