// The rules of shuffles, votes, matches and reductions.
//
// Their lanes may arrive at different times and at different ops. So each leaves an offer before
// the op, and the first to get past it works out the answers of all that ran it together.
#include <array>

#include "sim/exec/instructions/shuffle.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/undefined/rule.h"

namespace tilecheck::exec::undefined {
namespace {

// It starts as Shuffle does.
enum class Collective : std::uint8_t { up, down, butterfly, index, any, all, ballot, other };

constexpr bool is_shuffle(Collective kind) { return kind <= Collective::index; }

// Operands: d, p, a, b, c, members.
template <Collective Kind>
Lanes<std::uint32_t> sources_of_shuffle(const Step& step) {
  const auto* distances = step.in<std::uint32_t>(3);
  const auto* bounds = step.in<std::uint32_t>(4);
  Lanes<std::uint32_t> sources;
  for (int lane = 0; lane < int{warp_size}; ++lane) {
    sources[lane] =
        shuffle_source<static_cast<Shuffle>(Kind)>(lane, distances[lane], bounds[lane]).lane;
  }
  return sources;
}

Lanes<std::uint32_t> values_of(const Step& step, Collective kind) {
  using enum Collective;
  if (kind == up) return sources_of_shuffle<up>(step);
  if (kind == down) return sources_of_shuffle<down>(step);
  if (kind == butterfly) return sources_of_shuffle<butterfly>(step);
  if (kind == index) return sources_of_shuffle<index>(step);
  Lanes<std::uint32_t> votes{};
  for (unsigned lane = 0; kind != other && lane < warp_size; ++lane) {
    votes[lane] = step.predicate(1) >> lane & 1;
  }
  return votes;
}

// Whether the op runs at once, on defined values, among lanes that are all there.
bool is_plain(const Step& step, Collective kind, unsigned members_operand) {
  for (unsigned operand = 0; operand < operand_count(step); ++operand) {
    if ((shadows_of(step, operand).lanes() & step.lanes) != 0) return false;
  }
  const auto* members = step.in<LaneMask>(members_operand);
  LaneMask awaited = 0;
  if (!step.whole()) for_each_lane(step.lanes, [&](unsigned lane) { awaited |= members[lane]; });
  if ((awaited & step.warp.alive() & ~step.lanes) != 0) return false;
  if (!is_shuffle(kind) || (step.lanes & members[0]) == all_lanes) return true;
  const Lanes<std::uint32_t> sources = values_of(step, kind);
  LaneMask absent = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    absent |= (~(members[lane] & step.lanes) >> sources[lane] & 1) << lane;
  }
  return (absent & step.lanes) == 0;
}

void offer(const Step& step, const Rule& rule) {
  const auto kind = static_cast<Collective>(rule.variant);
  const unsigned members = operand_count(step) - 1;
  if (is_plain(step, kind, members)) return;
  check_operand(step, members, Use::operand);
  const unsigned given = step.op.info->writes;
  const std::uint64_t held = bits_in(step.op.info->storage[given]);
  const Lanes<std::uint32_t> values = values_of(step, kind);
  WarpShadow& warp = shadow_of(step.warp);
  warp.offers.resize(warp_size);
  warp.offering |= step.lanes;
  for_each_lane(step.lanes, [&](unsigned lane) {
    Offer& own = warp.offers[lane] = {&step.op, rule.variant, step.get<LaneMask>(members, lane),
                                      values[lane], shadows_of(step, given).at(lane)};
    own.given.bits &= held;
    // Which lane a shuffle reads.
    for (unsigned operand = given + 1; operand < members; ++operand) {
      own.steering |= shadows_of(step, operand).at(lane).field(0, 32).spread();
    }
  });
}

Shadow answer_to(const Warp& warp, const Offer& own, LaneMask together) {
  BlockShadow& block = *warp.block->shadow;
  const std::vector<Offer>& offers = shadow_of(warp).offers;
  const auto kind = static_cast<Collective>(own.kind);
  const auto takes_part = [&](unsigned lane) {
    return (together & own.members & lane_bit(lane)) != 0 && offers[lane].op->run == own.op->run;
  };
  if (is_shuffle(kind)) {
    if (own.steering) return own.steering;
    if (takes_part(own.value)) return offers[own.value].given;
    if (!block.tracker.follows_unwritten()) return {};
    return {all_bits, block.origin(own.op->site, Source::absent_lane).tag};
  }
  Shadow result;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (!takes_part(lane)) continue;
    const Offer& other = offers[lane];
    const bool decides = kind == (other.value != 0 ? Collective::any : Collective::all);
    if (decides && !other.given) return {};
    result |= other.given.spread(kind == Collective::ballot ? lane_bit(lane) : all_bits);
  }
  return result;
}

void answer_offers(const Warp& warp, WarpShadow& shadow) {
  LaneMask together = shadow.offering;
  for (const LaneGroup& group : warp.waiting_groups()) {
    if (group.wait == Wait::collective) together &= ~group.lanes;
  }
  for_each_lane(together, [&](unsigned lane) {
    shadow.offers[lane].result = answer_to(warp, shadow.offers[lane], together);
  });
  shadow.offering &= ~together;
  shadow.answered |= together;
}

[[gnu::noinline]] void write_answers(const Op& op, const Warp& warp, LaneMask active) {
  WarpShadow& shadow = shadow_of(warp);
  if ((shadow.offering & active) != 0) answer_offers(warp, shadow);
  const LaneMask lanes = shadow.answered & active;
  shadow.answered &= ~lanes;
  std::array<LaneShadows, 2> results;
  for_each_lane(lanes, [&](unsigned lane) {
    const Offer& own = shadow.offers[lane];
    results[0].add(lane_bit(lane), own.result);
    results[1].add(lane_bit(lane),
                   is_shuffle(static_cast<Collective>(own.kind)) ? own.steering : own.result);
  });
  for (unsigned i = 0; i < op.info->writes; ++i) {
    shadow.registers.write(op.slots[i], lanes, results[i]);
  }
}

Collective kind_of(const Spelling& spelling) {
  using enum Collective;
  if (spelling.is({"shfl"})) {
    if (spelling.has("up")) return up;
    if (spelling.has("down")) return down;
    return spelling.has("bfly") ? butterfly : index;
  }
  if (!spelling.is({"vote"}) || spelling.has("uni")) return other;
  if (spelling.has("ballot")) return ballot;
  return spelling.has("any") ? any : all;
}

}  // namespace

const Op* take_answers(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  const WarpShadow& shadow = shadow_of(warp);
  if (((shadow.offering | shadow.answered) & active) != 0) write_answers(op[-1], warp, active);
  return run_next(op, warp, registers, active);
}

Rule rule_for_collective(const Subject& subject) {
  if (!subject.spelling.is({"shfl", "vote", "match", "redux"}) || subject.draft.writes == 0) {
    return {};
  }
  return {.apply = offer,
          .kind = Rule::Kind::collective,
          .variant = static_cast<std::uint8_t>(kind_of(subject.spelling))};
}

}  // namespace tilecheck::exec::undefined
