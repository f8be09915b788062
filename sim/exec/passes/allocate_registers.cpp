#include "sim/exec/passes/allocate_registers.h"

#include <algorithm>
#include <array>
#include <limits>

#include "sim/exec/passes/deferred_writes.h"
#include "sim/exec/passes/liveness.h"
#include "sim/exec/spaces/pages.h"

namespace tilecheck::exec {
namespace {

constexpr std::uint32_t forever = std::numeric_limits<std::uint32_t>::max();

// From a variable's first point of life to its last, in the blocks' order.
struct Interval {
  Value value;
  std::uint32_t start = forever;
  std::uint32_t end = 0;
  std::optional<Value> copied_from;
  std::optional<std::uint32_t> place;  // among those of its storage

  void cover(std::uint32_t point) {
    start = std::min(start, point);
    end = std::max(end, point);
  }
};

std::vector<Interval> live_intervals(const FlowGraph& graph, const ValueTable& values,
                                     const Liveness& liveness) {
  std::vector<Interval> intervals(values.size());
  for (std::uint32_t id = 0; id < values.size(); ++id) intervals[id].value = {id};
  std::uint32_t point = 0;
  const auto cover = [&](Value value) { intervals[value.id].cover(point); };
  for (std::uint32_t block = 0; block < graph.size(); ++block) {
    for_each_value(liveness.at_start(block), cover);
    for (const Draft& draft : graph[block].drafts) {
      ++point;
      std::ranges::for_each(draft.read(), cover);
      if (draft.guard) cover(*draft.guard);
      // A lone pure result may take the place of an operand that dies here.
      if (draft.is_pure() && draft.writes == 1) ++point;
      std::ranges::for_each(draft.written(), cover);
      if (draft.kind == Draft::Kind::copy)
        intervals[draft.written()[0].id].copied_from = draft.read()[0];
    }
    for_each_value(liveness.at_end(block), cover);
  }
  // No one knows when these are written, so they share their places with nothing.
  for_each_value(deferred_destinations(graph, values), [&](Value value) {
    intervals[value.id].cover(0);
    intervals[value.id].cover(forever - 1);
  });
  return intervals;
}

// The places of one storage, each with the point until which it is taken.
class Pool {
 public:
  std::uint32_t take(const Interval& interval, std::optional<std::uint32_t> preferred) {
    const auto is_free = [&](std::uint32_t taken_until) { return taken_until < interval.start; };
    const auto place =
        preferred && is_free(taken_until_[*preferred])
            ? *preferred
            : static_cast<std::uint32_t>(std::ranges::find_if(taken_until_, is_free) -
                                         taken_until_.begin());
    if (place == size()) taken_until_.push_back(0);
    taken_until_[place] = interval.end;
    return place;
  }
  [[nodiscard]] std::uint32_t size() const {
    return static_cast<std::uint32_t>(taken_until_.size());
  }

 private:
  std::vector<std::uint32_t> taken_until_;
};

}  // namespace

void allocate_registers(const FlowGraph& graph, const ValueTable& values, Program& program,
                        Routine& routine, SlotMap& slots) {
  const Liveness liveness(graph, values);
  std::vector<Interval> intervals = live_intervals(graph, values, liveness);
  std::vector<Interval*> by_start;
  for (Interval& interval : intervals) {
    if (interval.start != forever && values[interval.value].is_variable())
      by_start.push_back(&interval);
  }
  std::ranges::stable_sort(by_start, {}, &Interval::start);

  std::array<Pool, 3> pools;
  const auto pool_of = [&](Value value) { return static_cast<std::size_t>(values[value].storage); };
  for (Interval* interval : by_start) {
    const auto preferred =
        interval->copied_from ? intervals[interval->copied_from->id].place : std::nullopt;
    interval->place = pools[pool_of(interval->value)].take(*interval, preferred);
  }

  for (const Storage storage : {Storage::predicate, Storage::word, Storage::doubleword}) {
    const auto index = static_cast<std::size_t>(storage);
    routine.registers[index] = {static_cast<Slot>(program.register_bytes), pools[index].size()};
    program.register_bytes += round_up(pools[index].size() * bytes_of(storage), 64);
  }
  for (const Interval* interval : by_start) {
    const Value value = interval->value;
    slots[value.id] = routine.registers[pool_of(value)].first +
                      static_cast<Slot>(*interval->place * bytes_of(values[value].storage));
  }
  for_each_value(liveness.at_start(0), [&](Value value) {
    program.block_inputs.push_back(
        {*slots[value.id], {values[value].storage, ValueOrigin::literal}});
  });
}

}  // namespace tilecheck::exec
