#include "sim/exec/passes/flow_graph.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "sim/exec/decode/basic_ops.h"

namespace tilecheck::exec {
namespace {

// Handlers chain by tail calls, which an unoptimised build does not have: this bounds its stack.
constexpr std::size_t longest_block = 512;

bool ends_block(const Draft& draft) {
  return draft.kind == Draft::Kind::branch || draft.kind == Draft::Kind::leave;
}

Draft jump_to(std::uint32_t target, SiteId site) {
  Draft jump;
  jump.run = basic_ops::jump();
  jump.kind = Draft::Kind::branch;
  jump.labels = {target};
  jump.site = site;
  return jump;
}

// A block that runs into a label gets a jump to it: that is where waiting lanes rejoin.
FlowGraph split_into_blocks(std::vector<Draft> drafts) {
  std::set<std::uint32_t> used_labels;
  for (const Draft& draft : drafts) {
    if (draft.kind == Draft::Kind::branch)
      used_labels.insert(draft.labels.begin(), draft.labels.end());
  }
  FlowGraph graph(1);
  std::map<std::uint32_t, std::uint32_t> block_of_label;
  std::vector<std::uint32_t> blocks_with_labels;
  const auto current = [&] { return static_cast<std::uint32_t>(graph.size() - 1); };
  for (Draft& draft : drafts) {
    const bool is_label = draft.kind == Draft::Kind::label;
    if (is_label && !used_labels.contains(draft.labels[0])) continue;
    if (std::vector<Draft>& open = graph.back().drafts; !open.empty()) {
      const SiteId site = open.back().site;
      if (is_label || (open.size() >= longest_block && site != draft.site)) {
        open.push_back(jump_to(current() + 1, site));
        graph.emplace_back();
      }
    }
    if (is_label) {
      block_of_label[draft.labels[0]] = current();
      continue;
    }
    BasicBlock& block = graph.back();
    if (block.drafts.empty() || block.drafts.back().site != draft.site) ++block.instructions;
    if (ends_block(block.drafts.emplace_back(std::move(draft)))) {
      blocks_with_labels.push_back(current());
      graph.emplace_back();
    }
  }
  graph.pop_back();  // the routine's last draft leaves it
  for (const std::uint32_t block : blocks_with_labels) {
    for (std::uint32_t& label : graph[block].drafts.back().labels) label = block_of_label.at(label);
  }
  return graph;
}

// Lanes that branch to an exit need not wait there while the rest of their warp runs.
void exit_early(FlowGraph& graph) {
  for (BasicBlock& block : graph) {
    Draft& last = block.drafts.back();
    if (last.run != basic_ops::jump()) continue;
    const Draft& target = graph[last.labels[0]].drafts.front();
    if (target.run != basic_ops::exit() || target.guard) continue;
    last.run = target.run;
    last.kind = Draft::Kind::leave;
    last.labels.clear();
  }
}

// Bourdoncle's weak topological order.
class BlockOrder {
 public:
  explicit BlockOrder(const FlowGraph& graph) : graph_(graph), numbers_(graph.size(), unvisited) {}

  std::vector<std::uint32_t> compute() && {
    visit(0);
    std::ranges::reverse(reversed_);
    return std::move(reversed_);
  }

 private:
  static constexpr std::uint32_t unvisited = 0;
  static constexpr std::uint32_t placed = std::numeric_limits<std::uint32_t>::max();

  // Returns the lowest number that the block reaches among those not yet placed.
  std::uint32_t visit(std::uint32_t block) {
    const std::size_t height = stack_.size();
    stack_.push_back(block);
    const std::uint32_t own = numbers_[block] = ++count_;
    std::uint32_t lowest = own;
    for_each_successor(graph_, block, [&](std::uint32_t next) {
      lowest = std::min(lowest, numbers_[next] == unvisited ? visit(next) : numbers_[next]);
    });
    if (lowest != own) return lowest;
    // What lies above it on the stack is the body of a loop that it heads: order that afresh.
    for (std::size_t i = height + 1; i < stack_.size(); ++i) numbers_[stack_[i]] = unvisited;
    stack_.resize(height);
    numbers_[block] = placed;
    for_each_successor(graph_, block, [&](std::uint32_t next) {
      if (numbers_[next] == unvisited) visit(next);
    });
    reversed_.push_back(block);
    return own;
  }

  const FlowGraph& graph_;
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> stack_;
  std::vector<std::uint32_t> reversed_;
  std::uint32_t count_ = 0;
};

FlowGraph reorder(FlowGraph graph, const std::vector<std::uint32_t>& order) {
  FlowGraph ordered;
  std::vector<std::uint32_t> new_index(graph.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::uint32_t block = order[i];
    new_index[block] = static_cast<std::uint32_t>(ordered.size());
    const Draft& last = ordered.emplace_back(std::move(graph[block])).drafts.back();
    if (last.guard && (i + 1 == order.size() || order[i + 1] != block + 1)) {
      ordered.push_back({{jump_to(block + 1, last.site)}, 1});
    }
  }
  for (BasicBlock& block : ordered) {
    for (std::uint32_t& label : block.drafts.back().labels) label = new_index[label];
  }
  return ordered;
}

}  // namespace

FlowGraph build_flow_graph(std::vector<Draft> drafts) {
  FlowGraph graph = split_into_blocks(std::move(drafts));
  exit_early(graph);
  const std::vector<std::uint32_t> order = BlockOrder(graph).compute();
  return reorder(std::move(graph), order);
}

}  // namespace tilecheck::exec
