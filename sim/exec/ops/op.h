// The decoded form of an instruction: a handler, and the places of its operands.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/events/launch.h"

namespace tilecheck::exec {

using events::all_lanes;
using events::LaneMask;
using events::SiteId;
using events::warp_size;

// How a register is held for a whole warp. A value narrower than 32 bits takes a word in each
// lane: writers extend it as its type says, and readers ignore the upper bits.
enum class Storage : std::uint8_t { predicate, word, doubleword };

constexpr std::uint32_t bytes_of(Storage storage) {
  if (storage == Storage::predicate) return sizeof(LaneMask);
  return warp_size * (storage == Storage::word ? 4 : 8);
}

// A byte offset into the warp's registers or, if negative, back from the end of the launch's
// constants.
using Slot = std::int32_t;

// Every warp's registers begin with these.
inline constexpr Slot true_slot = 0;       // a predicate that always holds
inline constexpr Slot frame_slot = 64;     // a word: where each lane's current stack frame begins
inline constexpr Slot scratch_slot = 192;  // a doubleword that any handler may use while it runs
inline constexpr Slot first_free_slot = 448;

struct Op;
class Warp;

// Runs `op` for the `active` lanes, and goes on to the following ops by tail calls. Returns the op
// to run next, or null when the warp must stop.
using Handler = const Op* (*)(const Op* op, Warp& warp, std::byte* registers, LaneMask active);

// The part of an op that hot handlers do not need.
struct OpInfo {
  std::vector<Slot> slots;  // every operand: those written, then those read
  std::vector<Storage> storage;
  std::uint32_t writes = 0;
  std::vector<const Op*> targets;  // of a branch
  std::shared_ptr<const void> details;
};

struct alignas(64) Op {
  static constexpr unsigned inline_operands = 6;

  Handler run = nullptr;
  Slot guard = true_slot;
  LaneMask guard_flip = 0;
  std::array<Slot, inline_operands> slots{};  // the first of info->slots
  std::int64_t immediate = 0;                 // whatever the handler likes
  const OpInfo* info = nullptr;
  SiteId site = 0;
  std::int32_t cost = 0;  // for an op that ends a basic block, the block's length
};

// Ends a run of ops that is not part of a program.
inline const Op* stop_running(const Op* /*op*/, Warp& /*warp*/, std::byte* /*registers*/,
                              LaneMask /*active*/) {
  return nullptr;
}

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr unsigned first_lane(LaneMask lanes) {
  return static_cast<unsigned>(std::countr_zero(lanes));
}

// Calls visit(lane) for each lane of the mask, lowest first.
template <class Visit>
void for_each_lane(LaneMask lanes, Visit&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

}  // namespace tilecheck::exec
