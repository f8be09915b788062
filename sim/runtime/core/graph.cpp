#include "sim/runtime/core/graph.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace tilecheck::runtime {

CUgraphNodeType type_of(const Work& work) {
  constexpr std::array types{
      CU_GRAPH_NODE_TYPE_EMPTY,      CU_GRAPH_NODE_TYPE_KERNEL,   CU_GRAPH_NODE_TYPE_MEMCPY,
      CU_GRAPH_NODE_TYPE_MEMSET,     CU_GRAPH_NODE_TYPE_HOST,     CU_GRAPH_NODE_TYPE_KERNEL,
      CU_GRAPH_NODE_TYPE_MEM_ALLOC,  CU_GRAPH_NODE_TYPE_MEM_FREE, CU_GRAPH_NODE_TYPE_EVENT_RECORD,
      CU_GRAPH_NODE_TYPE_WAIT_EVENT, CU_GRAPH_NODE_TYPE_GRAPH};
  static_assert(types.size() == std::variant_size_v<Work>);
  return types[work.index()];
}

void annotate(EdgeData& edges, CUgraphNode from, const CUgraphEdgeData& data) {
  if (data.from_port != CU_GRAPH_KERNEL_NODE_PORT_DEFAULT) edges[from] = data;
}

CUgraphEdgeData data_of(const EdgeData& edges, CUgraphNode from) {
  const auto found = edges.find(from);
  return found != edges.end() ? found->second : CUgraphEdgeData{};
}

CUgraphNode Graph::add(Work work, std::span<const CUgraphNode> dependencies) {
  for (CUgraphNode dependency : dependencies) {
    require(nodes_.contains(dependency) && std::ranges::count(dependencies, dependency) == 1);
  }
  const auto handle = new_handle<CUgraphNode>();
  nodes_.emplace(handle, Node{std::move(work), {dependencies.begin(), dependencies.end()}});
  return handle;
}

void Graph::remove(CUgraphNode node) {
  nodes_.erase(node);
  for (auto& [handle, other] : nodes_) std::erase(other.dependencies, node);
}

void Graph::connect(CUgraphNode from, CUgraphNode to, const CUgraphEdgeData& data) {
  std::vector<CUgraphNode>& dependencies = (*this)[to].dependencies;
  require(from != to && nodes_.contains(from) && std::ranges::count(dependencies, from) == 0);
  dependencies.push_back(from);
  annotate((*this)[to].edge_data, from, data);
}

void Graph::disconnect(CUgraphNode from, CUgraphNode to) {
  require(std::erase((*this)[to].dependencies, from) != 0);
  (*this)[to].edge_data.erase(from);
}

Node& Graph::operator[](CUgraphNode node) {
  const auto found = nodes_.find(node);
  require(found != nodes_.end());
  return found->second;
}

std::vector<const Node*> Graph::in_order() const {
  std::map<CUgraphNode, std::size_t> awaited;
  std::multimap<CUgraphNode, CUgraphNode> dependents;
  std::set<CUgraphNode> ready;
  for (const auto& [handle, node] : nodes_) {
    awaited[handle] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(handle);
    for (CUgraphNode dependency : node.dependencies) dependents.emplace(dependency, handle);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    CUgraphNode next = ready.extract(ready.begin()).value();
    order.push_back(&nodes_.at(next));
    for (auto [edge, end] = dependents.equal_range(next); edge != end; ++edge) {
      if (--awaited[edge->second] == 0) ready.insert(edge->second);
    }
  }

  return order;
}

Graph Graph::clone() const {
  std::map<CUgraphNode, CUgraphNode> twin;
  for (const auto& [handle, node] : nodes_) twin[handle] = new_handle<CUgraphNode>();
  Graph copy;
  for (const auto& [handle, node] : nodes_) {
    Node& added = copy.nodes_.emplace(twin[handle], node).first->second;
    added.edge_data.clear();
    for (CUgraphNode& dependency : added.dependencies) {
      annotate(added.edge_data, twin[dependency], data_of(node.edge_data, dependency));
      dependency = twin[dependency];
    }
  }
  return copy;
}

std::vector<std::vector<std::size_t>> Graph::shape() const {
  std::map<CUgraphNode, std::size_t> place;
  for (const auto& [handle, node] : nodes_) place.emplace(handle, place.size());
  std::vector<std::vector<std::size_t>> shape(nodes_.size());
  for (const auto& [handle, node] : nodes_) {
    for (CUgraphNode dependency : node.dependencies)
      shape[place[handle]].push_back(place[dependency]);
  }
  return shape;
}

CUgraphExecUpdateResultInfo Graph::update_from(const Graph& other) {
  if (shape() != other.shape())
    return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
  for (auto mine = nodes_.begin(); const auto& [handle, node] : other.nodes_) {
    if (type_of((mine++)->second.work) != type_of(node.work)) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, handle, nullptr};
    }
  }
  for (auto mine = nodes_.begin(); const auto& [handle, node] : other.nodes_) {
    (mine++)->second.work = node.work;
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS, nullptr, nullptr};
}

}  // namespace tilecheck::runtime
