// Instructions in which a warp's lanes exchange values.
#include <algorithm>
#include <functional>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/lane_patterns.h"
#include "sim/exec/instructions/shuffle.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/collective.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;
using std::uint32_t;

// Lanes that have passed values to each other have made their earlier loads.
void note_exchange(const Step& step) {
  step.emit({.kind = events::SyncKind::warp, .order = events::Order::relaxed});
}

// d, p, a, b, c, members. A lane that is not taking part gives zero.
template <Shuffle Mode>
struct ShuffleLanes {
  template <class Isa>
  static Outcome run(const Step& step) {
    if (!members_are_present(step, 5)) return Outcome::wait_for_members;
    const auto* distances = step.in<uint32_t>(3);
    const auto* bounds = step.in<uint32_t>(4);
    alignas(64) Lanes<uint32_t> sources;
    alignas(64) Lanes<uint32_t> in_range;
    for (int lane = 0; lane < int{warp_size}; ++lane) {
      const ShuffleSource source = shuffle_source<Mode>(lane, distances[lane], bounds[lane]);
      sources[lane] = source.lane;
      in_range[lane] = source.in_range;
    }
    const auto* values = step.in<uint32_t>(2);
    alignas(64) Lanes<uint32_t> offered;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      offered[lane] = values[lane] & ((step.lanes & lane_bits[lane]) != 0 ? ~0U : 0U);
    }
    alignas(64) Lanes<uint32_t> results;
    permute_lanes(Isa{}, offered.data(), sources.data(), results.data());
    step.write(0, results.data());
    step.set_predicate(1, Isa::mask_of(in_range.data()));
    note_exchange(step);
    return Outcome::done;
  }
};

// The destinations of `d|p`, where p is optional.
std::vector<Value> value_and_predicate(Decoder& decoder) {
  const std::span<const ptx::Operand> destinations = Decoder::elements(decoder.operand(0));
  return {decoder.write(destinations[0], Type::b32),
          destinations.size() > 1 ? decoder.write(destinations[1], Type::pred)
                                  : decoder.temporary(Storage::predicate)};
}

template <Shuffle Mode>
void decode_shuffle(Decoder& decoder) {
  decoder.take("b32");
  decoder.expect_operands(5);
  decoder.emit(vector_handler<ShuffleLanes<Mode>>(), value_and_predicate(decoder),
               {decoder.read(1, Type::b32), decoder.read(2, Type::b32), decoder.read(3, Type::b32),
                decoder.read(4, Type::b32)});
}

// Calls visit(lanes, members) for each set of lanes that name the same members, which it gives
// without those that have exited.
template <class Visit>
Outcome for_each_team(const Step& step, unsigned members_operand, Visit visit) {
  if (!members_are_present(step, members_operand)) return Outcome::wait_for_members;
  Lanes<LaneMask> members;  // a destination may overwrite them
  std::copy_n(step.in<LaneMask>(members_operand), warp_size, members.begin());
  for (LaneMask left = step.lanes; left != 0;) {
    const LaneMask named = members[first_lane(left)];
    LaneMask team = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane)
      team |= members[lane] == named ? lane_bits[lane] : 0;
    team &= left;
    visit(team, named & step.lanes);
    left &= ~team;
  }
  note_exchange(step);
  return Outcome::done;
}

void set_word(const Step& step, unsigned operand, LaneMask lanes, uint32_t value) {
  auto* words = step.out<uint32_t>(operand);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    words[lane] = (lanes & lane_bits[lane]) != 0 ? value : words[lane];
  }
}

void set_predicate(const Step& step, unsigned operand, LaneMask lanes, LaneMask values) {
  Step{step.op, step.warp, step.registers, lanes}.set_predicate(operand, values);
}

enum class Vote : std::uint8_t { all, any, uniform, ballot };

template <Vote Mode>
Outcome vote(const Step& step) {
  const LaneMask votes = step.predicate(1);
  return for_each_team(step, 2, [&](LaneMask team, LaneMask members) {
    const LaneMask ayes = votes & members;
    if (Mode == Vote::ballot) return set_word(step, 0, team, ayes);
    const bool carried =
        Mode == Vote::any ? ayes != 0 : ayes == members || (Mode == Vote::uniform && ayes == 0);
    set_predicate(step, 0, team, carried ? all_lanes : 0);
  });
}

template <Vote Mode>
void decode_vote(Decoder& decoder) {
  decoder.take_type();
  decoder.expect_operands(3);
  decoder.emit(handler<vote<Mode>>,
               {decoder.write(0, Mode == Vote::ballot ? Type::b32 : Type::pred)},
               {decoder.read(1, Type::pred), decoder.read(2, Type::b32)});
}

// d, p, a, members
template <bool All>
Outcome match(const Step& step) {
  const auto* values = step.in<std::uint64_t>(2);
  return for_each_team(step, 3, [&](LaneMask team, LaneMask members) {
    for (LaneMask left = team; left != 0;) {
      const unsigned lane = first_lane(left);
      LaneMask equal = 0;
      for (unsigned other = 0; other < warp_size; ++other) {
        equal |= values[other] == values[lane] ? lane_bits[other] : 0;
      }
      const bool all_equal = (equal & members) == members;
      set_word(step, 0, equal & team, All && !all_equal ? 0 : equal & members);
      set_predicate(step, 1, equal & team, all_equal ? all_lanes : 0);
      left &= ~equal;
    }
  });
}

template <bool All>
void decode_match(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.expect_operands(3);
  decoder.emit(
      handler<match<All>>, value_and_predicate(decoder),
      {decoder.resized(decoder.read(1, type), Storage::doubleword), decoder.read(2, Type::b32)});
}

template <class T, auto Combine>
Outcome reduce(const Step& step) {
  return for_each_team(step, 2, [&](LaneMask team, LaneMask members) {
    if (members == 0) return;
    T total = step.get<T>(1, first_lane(members));
    for_each_lane(members & (members - 1),
                  [&](unsigned lane) { total = Combine(total, step.get<T>(1, lane)); });
    set_word(step, 0, team, to_lane(total));
  });
}

template <auto Combine, class Signed = uint32_t>
void decode_reduction(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (ptx::is_float(type)) Decoder::unsupported("an H100 reduces only integers");
  decoder.expect_operands(3);
  decoder.emit(
      ptx::is_signed(type) ? handler<reduce<Signed, Combine>> : handler<reduce<uint32_t, Combine>>,
      {decoder.write(0, type)}, {decoder.read(1, type), decoder.read(2, Type::b32)});
}

Outcome elect(const Step& step) {
  return for_each_team(step, 2, [&](LaneMask team, LaneMask members) {
    const unsigned leader = first_lane(members != 0 ? members : team);
    set_word(step, 0, team, leader);
    set_predicate(step, 1, team, lane_bit(leader));
    // Kernels elect a lane to signal for the whole warp.
    Step{step.op, step.warp, step.registers, team}.emit({.kind = events::SyncKind::warp});
  });
}

Outcome synchronise(const Step& step) {
  if (!members_are_present(step, 0)) return Outcome::wait_for_members;
  if (step.warp.observer == nullptr) return Outcome::done;
  // Several groups of lanes, each with its own mask, may be here at once.
  for (LaneMask left = step.lanes; left != 0;) {
    const unsigned leader = first_lane(left);
    const LaneMask members = step.get<LaneMask>(0, leader) | lane_bit(leader);
    Step{step.op, step.warp, step.registers, members}.emit({.kind = events::SyncKind::warp});
    left &= ~members;
  }
  return Outcome::done;
}

void read_active_mask(const Step& step) { set_word(step, 0, step.lanes, step.lanes); }

constexpr InstructionRow rows[] = {
    {"shfl.sync.up", decode_shuffle<Shuffle::up>},
    {"shfl.sync.down", decode_shuffle<Shuffle::down>},
    {"shfl.sync.bfly", decode_shuffle<Shuffle::butterfly>},
    {"shfl.sync.idx", decode_shuffle<Shuffle::index>},
    {"vote.sync.all", decode_vote<Vote::all>},
    {"vote.sync.any", decode_vote<Vote::any>},
    {"vote.sync.uni", decode_vote<Vote::uniform>},
    {"vote.sync.ballot", decode_vote<Vote::ballot>},
    {"match.sync.any", decode_match<false>},
    {"match.sync.all", decode_match<true>},
    {"redux.sync.add", decode_reduction<std::plus{}>},
    {"redux.sync.min", decode_reduction<std::ranges::min, std::int32_t>},
    {"redux.sync.max", decode_reduction<std::ranges::max, std::int32_t>},
    {"redux.sync.and", decode_reduction<std::bit_and{}>},
    {"redux.sync.or", decode_reduction<std::bit_or{}>},
    {"redux.sync.xor", decode_reduction<std::bit_xor{}>},
    {"elect.sync",
     [](Decoder& decoder) {
       decoder.emit(handler<elect>, value_and_predicate(decoder), {decoder.read(1, Type::b32)});
     }},
    {"bar.warp.sync",
     [](Decoder& decoder) {
       decoder.emit(handler<synchronise>, {}, {decoder.read(0, Type::b32)});
     }},
    {"activemask",
     [](Decoder& decoder) {
       decoder.take("b32");
       decoder.emit(handler<read_active_mask>, {decoder.write(0, Type::b32)}, {});
     },
     "which lanes run together is the simulator's choice, as it is a GPU's"},
};

}  // namespace

InstructionFamily collective_instructions() { return {"Warp collectives", rows}; }

}  // namespace tilecheck::exec
