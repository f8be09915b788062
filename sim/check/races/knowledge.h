// Vector clocks: which accesses of a launch are known to be over.
#pragma once

#include <array>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/check/races/cell.h"
#include "sim/events/access.h"

namespace tilecheck::check::races {

// Of one actor: all its accesses up to one time, and those of some lanes up to a later one.
struct Known {
  Time all = 0;
  Time some = 0;
  LaneMask lanes = 0;

  static Known of(LaneMask lanes, Time time) {
    return lanes == all_lanes ? Known{.all = time} : Known{.some = time, .lanes = lanes};
  }
  [[nodiscard]] bool covers(Time time, LaneMask any_of) const {
    return time <= all || (time <= some && (lanes & any_of) != 0);
  }
  [[nodiscard]] Known restricted_to(LaneMask kept) const;
  // Two sets of lanes become one, at the later time. That may hide a race, but invents none.
  void join(const Known& other);

  bool operator==(const Known&) const = default;
};

// For the actors of one cluster. Those past the end are unknown.
class Clock {
 public:
  [[nodiscard]] Known operator[](Actor actor) const {
    return actor < actors_.size() ? actors_[actor] : Known{};
  }
  void learn(Actor actor, const Known& known) {
    if (actor >= actors_.size()) actors_.resize((actor | 7) + 1);
    actors_[actor].join(known);
  }
  void join(const Clock& other);
  [[nodiscard]] bool includes(const Clock& other) const;

 private:
  std::vector<Known> actors_;
};

// A clock for each of some clusters. Copies share their nodes, so passing one along a chain of
// thousands of blocks costs little.
class GridClock {
 public:
  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  // Whether one is a copy of the other.
  bool operator==(const GridClock&) const = default;
  // Null if nothing is known of it.
  [[nodiscard]] const Clock* find(std::uint64_t cluster) const;
  void learn(std::uint64_t cluster, const Clock& clock);
  void join(const GridClock& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = joined(root_, other.root_);
  }

 private:
  struct Node;
  using NodePointer = std::shared_ptr<const Node>;
  static NodePointer joined(const NodePointer& a, const NodePointer& b);

  NodePointer root_;
};

struct Knowledge;
// Null knows nothing. It never leaves its cluster, which one host thread runs at a time.
using SharedKnowledge = boost::intrusive_ptr<const Knowledge>;

// Block, cluster, and device or wider.
inline constexpr unsigned scope_levels = 3;
constexpr unsigned level_of(events::Scope scope) {
  return scope == events::Scope::system ? scope_levels - 1 : static_cast<unsigned>(scope);
}
using ByScope = std::array<SharedKnowledge, scope_levels>;

struct Knowledge : boost::intrusive_ref_counter<Knowledge, boost::thread_unsafe_counter> {
  Clock cluster;
  GridClock grid;         // other clusters
  GridClock fenced_grid;  // as of the last proxy fence
  bool has_waited_for_dependency = false;
  // Fences and flags need not be the same thread's, as long as a barrier orders them.
  ByScope published;  // what a fence has made ready for any flag to pass on
  ByScope observed;   // what flags have brought, for a fence to acquire

  void join(const Knowledge& other);
};

extern const Knowledge no_knowledge;
inline const Knowledge& contents_of(const SharedKnowledge& knowledge) {
  return knowledge != nullptr ? *knowledge : no_knowledge;
}
void join(SharedKnowledge& knowledge, const SharedKnowledge& other);
// Replaces it with a copy that may be changed until it is shared.
Knowledge& edit(SharedKnowledge& knowledge);

// What the arrivals at a barrier know between them.
struct Gathering {
  void add(const SharedKnowledge& knowledge) {
    if (knowledge == latest) return;  // Mostly they all bring what the last barrier gave them.
    join(sum, knowledge);
    latest = knowledge;
  }

  SharedKnowledge sum{};
  SharedKnowledge latest{};
};

}  // namespace tilecheck::check::races
