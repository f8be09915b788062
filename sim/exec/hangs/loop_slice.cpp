#include "sim/exec/hangs/loop_slice.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/decode/program.h"

namespace tilecheck::exec {
namespace {

constexpr std::size_t most_ops = 1024;

enum class Role : std::uint8_t {
  compute,  // or nothing at all, as a fence or a sleep
  clock,
  load,
  write,
  meeting,  // other threads depend on it
  jump,
  exit,
  trap,
  opaque,
};

// The first prefix that fits decides.
constexpr std::pair<std::string_view, Role> roles[] = {
    {"mbarrier.test_wait", Role::compute},
    {"mbarrier.try_wait", Role::compute},
    {"nanosleep", Role::compute},
    {"prefetch", Role::compute},
    {"activemask", Role::compute},
    {"ld.", Role::load},
    {"ldu.", Role::load},
    {"st.async", Role::opaque},
    {"red.async", Role::opaque},
    {"st.", Role::write},
    {"atom.", Role::write},
    {"red.", Role::write},
    {"bar", Role::meeting},
    {"shfl", Role::meeting},
    {"vote", Role::meeting},
    {"match", Role::meeting},
    {"redux", Role::meeting},
    {"elect", Role::meeting},
    {"trap", Role::trap},
    {"mbarrier", Role::opaque},
    {"cp.", Role::opaque},
    {"wgmma", Role::opaque},
    {"wmma", Role::opaque},
    {"mma", Role::opaque},
    {"ldmatrix", Role::opaque},
    {"movmatrix", Role::opaque},
    {"call", Role::opaque},
    {"ret", Role::opaque},
    {"alloca", Role::opaque},
    {"stack", Role::opaque},
};

Role role_of(const Program& program, const Op& op) {
  if (op.run == basic_ops::jump()) return Role::jump;
  if (op.run == basic_ops::exit()) return Role::exit;
  const bool has_operands = !op.info->slots.empty();
  for (const auto& [prefix, role] : roles) {
    if (!program.sites[op.site].instruction.starts_with(prefix)) continue;
    // A check or the profiler may put an op of its own before the trap itself.
    return role == Role::trap && op.cost == 0 ? Role::compute : role;
  }
  if (op.cost != 0 || (has_operands && op.info->writes == 0)) return Role::opaque;
  return has_operands && op.info->writes == op.info->slots.size() ? Role::clock : Role::compute;
}

// A program slice. An op matters if it is an anchor, acts on other threads, writes a register that
// one that matters reads, or is a branch that chooses between such ops. An op that matters and was
// never seen is a way out of the loops: the proof is that it is not reached, so it needs no inputs.
class Slicer {
 public:
  Slicer(const Program& program, const SeenLoops& seen) : program_(program), seen_(seen) {}

  std::optional<LoopSlice> slice() && {
    if (!add_seen_ops()) return std::nullopt;
    add_other_ways();
    do {
      propagate();
    } while (mark_a_branch());

    LoopSlice slice;
    for (const auto& [op, node] : nodes_) {
      if (!node.seen || !node.needs_operands) continue;
      if (node.role == Role::clock) return std::nullopt;
      if (node.role == Role::load || (node.role == Role::write && node.gives_a_result)) {
        slice.loads.insert(op->site);
      }
    }
    for (const Op* anchor : seen_.anchors) slice.registers[anchor] = nodes_.at(anchor).needed;
    return slice;
  }

 private:
  using Registers = std::map<Slot, Storage>;

  struct Node {
    Role role = Role::opaque;
    bool seen = false;
    bool matters = false;
    bool needs_operands = false;
    bool gives_a_result = false;  // that something needs
    std::vector<const Op*> successors{};
    Registers needed{};           // before it runs
    std::set<const Op*> ahead{};  // the first ops that matter, from it on
  };

  static std::vector<const Op*> successors_of(const Op* op, Role role) {
    std::vector<const Op*> next;
    if (role == Role::jump) next.push_back(op + op->immediate);
    const bool leaves = role == Role::jump || role == Role::exit || role == Role::trap;
    if (!leaves || op->guard != true_slot) next.push_back(op + 1);
    return next;
  }

  bool add_seen_ops() {
    for (const Op* start : seen_.starts) {
      for (const Op* op = start; op == start || op[-1].cost == 0; ++op) {
        const Role role = role_of(program_, *op);
        if (role == Role::opaque || nodes_.size() == most_ops) return false;
        const bool acts = role == Role::meeting || role == Role::exit ||
                          (role == Role::write && !seen_.changing_writes.contains(op->site));
        nodes_[op] = {.role = role,
                      .seen = true,
                      .matters = acts || seen_.anchors.contains(op),
                      .needs_operands = acts,
                      .successors = successors_of(op, role)};
      }
    }
    return true;
  }

  // Such as the longer sleeps of a back-off. A way that ends in a trap leads nowhere: a wait that
  // could only time out is a hang.
  void add_other_ways() {
    std::vector<const Op*> pending;
    for (const auto& [op, node] : nodes_) {
      pending.insert(pending.end(), node.successors.begin(), node.successors.end());
    }
    for (std::size_t next = 0; next < pending.size(); ++next) {
      const Op* op = pending[next];
      const auto [entry, is_new] = nodes_.try_emplace(op);
      const Op* last = end_of_block(op);
      if (!is_new || (role_of(program_, *last) == Role::trap && last->guard == true_slot)) continue;
      Node& node = entry->second;
      node.role = role_of(program_, *op);
      node.matters = node.role == Role::write || node.role == Role::meeting ||
                     node.role == Role::exit || node.role == Role::opaque ||
                     nodes_.size() > 2 * most_ops;
      if (node.matters) continue;
      node.successors = successors_of(op, node.role);
      pending.insert(pending.end(), node.successors.begin(), node.successors.end());
    }
  }

  void propagate() {
    until_stable([this](const Op* op, Node& node) { return update_needs(*op, node); });
    for (auto& [op, node] : nodes_) node.ahead.clear();
    until_stable([this](const Op* op, Node& node) {
      const std::size_t before = node.ahead.size();
      if (node.matters) return node.ahead.insert(op).second;
      for (const Op* next : node.successors) node.ahead.merge(std::set(nodes_.at(next).ahead));
      return node.ahead.size() != before;
    });
  }

  template <class Update>
  void until_stable(Update update) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
        changed |= update(node->first, node->second);
      }
    }
  }

  bool update_needs(const Op& op, Node& node) {
    Registers needed;
    for (const Op* next : node.successors) needed.merge(Registers(nodes_.at(next).needed));
    const OpInfo& info = *op.info;
    for (std::size_t operand = 0; operand < info.writes; ++operand) {
      if (!needed.contains(info.slots[operand])) continue;
      node.matters = node.needs_operands = node.gives_a_result = true;
      if (op.guard == true_slot) needed.erase(info.slots[operand]);
    }
    if (node.matters && !node.seen) return false;
    if (node.needs_operands) {
      needed.emplace(op.guard, Storage::predicate);
      for (std::size_t operand = info.writes; operand < info.slots.size(); ++operand) {
        if (info.slots[operand] >= 0) needed.emplace(info.slots[operand], info.storage[operand]);
      }
    }
    const std::size_t before = node.needed.size();
    node.needed.merge(needed);
    return node.needed.size() != before;
  }

  // Prefers one with a side that is certain: the choice of a branch before it may then be no
  // choice.
  bool mark_a_branch() {
    Node* best = nullptr;
    std::size_t fewest = SIZE_MAX;
    for (auto& [op, node] : nodes_) {
      if (node.successors.size() != 2 || node.needs_operands) continue;
      const std::set<const Op*>& taken = nodes_.at(node.successors[0]).ahead;
      const std::set<const Op*>& skipped = nodes_.at(node.successors[1]).ahead;
      if (taken == skipped || taken.empty() || skipped.empty()) continue;
      if (taken.size() + skipped.size() < fewest) {
        fewest = taken.size() + skipped.size();
        best = &node;
      }
    }
    if (best != nullptr) best->matters = best->needs_operands = true;
    return best != nullptr;
  }

  const Program& program_;
  const SeenLoops& seen_;
  std::map<const Op*, Node> nodes_;
};

}  // namespace

std::optional<LoopSlice> slice_loops(const Program& program, const SeenLoops& seen) {
  return Slicer(program, seen).slice();
}

}  // namespace tilecheck::exec
