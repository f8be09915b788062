// Handlers for instructions in which each lane computes one result from its own operands.
//
// Such an instruction is a plain function, `Result function(Operand...)`, of integers, enums, float
// and double; bool stands for a predicate. It must be defined for all inputs, since lanes that are
// off may compute it on whatever they hold.
#pragma once

#include <type_traits>
#include <utility>

#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace lanewise_detail {

template <class T>
struct Source {
  Source(const Step& step, unsigned operand) : lanes(step.in<Lane<T>>(operand)) {}
  T operator[](unsigned lane) const { return from_lane<T>(lanes[lane]); }
  const Lane<T>* lanes;
};

template <>
struct Source<bool> {
  Source(const Step& step, unsigned operand) : mask(step.predicate(operand)) {}
  bool operator[](unsigned lane) const { return (mask & lane_bits[lane]) != 0; }
  LaneMask mask;
};

template <auto Function, class Signature, class Indices>
struct Body;

template <auto Function, class Result, class... Operands, std::size_t... Index>
struct Body<Function, Result (*)(Operands...), std::index_sequence<Index...>> {
  template <class Isa>
  static void run(const Step& step) {
    for_all_lanes<Isa>(step, Source<Operands>(step, Index + 1)...);
  }
  static void run_scalar(const Step& step) {
    for_active_lanes(step, Source<Operands>(step, Index + 1)...);
  }

  template <class Isa>
  static void for_all_lanes(const Step& step, Source<Operands>... sources) {
    if constexpr (std::is_same_v<Result, bool>) {
      alignas(64) Lanes<std::uint32_t> flags;
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        flags[lane] = Function(sources[lane]...) ? ~0U : 0U;
      }
      step.set_predicate(0, Isa::mask_of(flags.data()));
    } else {
      // Some lanes' results go through the scratch register, so that the loop exists once.
      using Word = Lane<Result>;
      const bool whole = step.whole();
      Word* results =
          whole ? step.out<Word>(0) : reinterpret_cast<Word*>(step.registers + scratch_slot);
      TILECHECK_EACH_LANE
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        results[lane] = to_lane(Function(sources[lane]...));
      }
      if (!whole) [[unlikely]]
        step.write(0, results);
    }
  }

  static void for_active_lanes(const Step& step, Source<Operands>... sources) {
    if constexpr (std::is_same_v<Result, bool>) {
      LaneMask results = 0;
      for_each_lane(step.lanes, [&](unsigned lane) {
        if (Function(sources[lane]...)) results |= lane_bit(lane);
      });
      step.set_predicate(0, results);
    } else {
      for_each_lane(step.lanes,
                    [&](unsigned lane) { step.set(0, lane, Function(sources[lane]...)); });
    }
  }
};

template <auto Function, class Result, class... Operands>
Body<Function, Result (*)(Operands...), std::index_sequence_for<Operands...>> body_of(
    Result (*)(Operands...));

template <auto Function>
using BodyOf = decltype(body_of<Function>(Function));

}  // namespace lanewise_detail

// A scalar loop over the lanes that are on, compiled once: for rare or branchy instructions.
template <auto Function>
Handler per_lane() {
  return handler<&lanewise_detail::BodyOf<Function>::run_scalar>;
}

// Vector code for the host: for common instructions whose function has no loops or calls.
template <auto Function>
Handler lanewise() {
  return vector_handler<lanewise_detail::BodyOf<Function>>(per_lane<Function>());
}

}  // namespace tilecheck::exec
