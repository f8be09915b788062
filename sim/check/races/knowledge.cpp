#include "sim/check/races/knowledge.h"

#include <algorithm>

namespace tilecheck::check::races {
namespace {

constexpr unsigned fan_out = 8;

}  // namespace

const Knowledge no_knowledge;

Known Known::restricted_to(LaneMask kept) const {
  if (kept == all_lanes) return *this;
  return (lanes & kept) != 0 ? Known{.some = some, .lanes = kept} : of(all == 0 ? 0 : kept, all);
}

void Known::join(const Known& other) {
  all = std::max(all, other.all);
  if ((lanes | other.lanes) == 0) return;
  lanes = (some > all ? lanes : 0) | (other.some > all ? other.lanes : 0);
  some = std::max(some, other.some);
  if (lanes == all_lanes) all = some;
  if (some <= all) some = lanes = 0;
}

void Clock::join(const Clock& other) {
  if (actors_.empty()) {
    actors_ = other.actors_;
    return;
  }
  if (actors_.size() < other.actors_.size()) actors_.resize(other.actors_.size());
  for (std::size_t i = 0; i < other.actors_.size(); ++i) actors_[i].join(other.actors_[i]);
}

bool Clock::includes(const Clock& other) const {
  for (Actor actor = 0; actor < other.actors_.size(); ++actor) {
    Known both = (*this)[actor];
    both.join(other.actors_[actor]);
    if (both != (*this)[actor]) return false;
  }
  return true;
}

// A cluster's number, lowest digit first, is the path to its node.
struct GridClock::Node {
  std::shared_ptr<const Clock> clock;
  std::array<NodePointer, fan_out> children;

  bool operator==(const Node&) const = default;
};

const Clock* GridClock::find(std::uint64_t cluster) const {
  const Node* node = root_.get();
  for (; node != nullptr && cluster != 0; cluster /= fan_out) {
    node = node->children[cluster % fan_out].get();
  }
  return node != nullptr ? node->clock.get() : nullptr;
}

void GridClock::learn(std::uint64_t cluster, const Clock& clock) {
  const auto root = std::make_shared<Node>();
  Node* node = root.get();
  for (; cluster != 0; cluster /= fan_out) {
    const auto child = std::make_shared<Node>();
    node->children[cluster % fan_out] = child;
    node = child.get();
  }
  node->clock = std::make_shared<const Clock>(clock);
  root_ = joined(root_, root);
}

// Returns `a` or `b` itself where it can, which lets later joins stop at once.
GridClock::NodePointer GridClock::joined(const NodePointer& a, const NodePointer& b) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  Node both = *a;
  if (b->clock != nullptr && b->clock != a->clock) {
    if (a->clock == nullptr || b->clock->includes(*a->clock)) {
      both.clock = b->clock;
    } else if (!a->clock->includes(*b->clock)) {
      const auto clock = std::make_shared<Clock>(*a->clock);
      clock->join(*b->clock);
      both.clock = clock;
    }
  }
  for (unsigned digit = 0; digit < fan_out; ++digit) {
    const NodePointer& other = b->children[digit];
    if (other != nullptr && other != both.children[digit]) {
      both.children[digit] = joined(both.children[digit], other);
    }
  }
  if (both == *b) return b;
  return both == *a ? a : std::make_shared<const Node>(std::move(both));
}

void Knowledge::join(const Knowledge& other) {
  cluster.join(other.cluster);
  grid.join(other.grid);
  fenced_grid.join(other.fenced_grid);
  has_waited_for_dependency |= other.has_waited_for_dependency;
  for (unsigned level = 0; level < scope_levels; ++level) {
    races::join(published[level], other.published[level]);
    races::join(observed[level], other.observed[level]);
  }
}

void join(SharedKnowledge& knowledge, const SharedKnowledge& other) {
  if (other == nullptr || other == knowledge) return;
  if (knowledge == nullptr) {
    knowledge = other;
  } else {
    edit(knowledge).join(*other);
  }
}

Knowledge& edit(SharedKnowledge& knowledge) {
  if (knowledge == nullptr || knowledge->use_count() != 1) {
    knowledge = new Knowledge(contents_of(knowledge));
  }
  return const_cast<Knowledge&>(*knowledge);  // Nobody else has it, and none is made const.
}

}  // namespace tilecheck::check::races
