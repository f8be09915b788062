// Which variables hold something that a later op with an effect depends on.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <vector>

#include "sim/exec/decode/value_table.h"
#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec {

using ValueSet = boost::dynamic_bitset<>;

// It is worked out for one lane, which is enough: an op writes only the lanes that run it.
class Liveness {
 public:
  Liveness(const FlowGraph& graph, const ValueTable& values);

  [[nodiscard]] const ValueSet& at_start(std::uint32_t block) const { return at_start_[block]; }
  [[nodiscard]] ValueSet at_end(std::uint32_t block) const;
  // Turns what is live after a draft into what is live before it. False if it can be dropped.
  bool step_back(const Draft& draft, ValueSet& live) const;

 private:
  const FlowGraph& graph_;
  const ValueTable& values_;
  std::vector<ValueSet> at_start_;
};

template <class Visit>
void for_each_value(const ValueSet& set, Visit&& visit) {
  for (auto id = set.find_first(); id != ValueSet::npos; id = set.find_next(id)) {
    visit(Value{static_cast<std::uint32_t>(id)});
  }
}

}  // namespace tilecheck::exec
