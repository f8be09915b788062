// Whole graphs: their edges, and instantiating, updating and launching them.
#include <algorithm>
#include <vector>

#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

// With no list, a query gives the length; with one, as much as fits, and zeros after it.
template <class T>
void give_list(const std::vector<T>& values, T* list, std::size_t capacity) {
  if (list == nullptr) return;
  std::fill_n(list, capacity, T{});
  std::copy_n(values.begin(), std::min(capacity, values.size()), list);
}

void give_nodes(const std::vector<CUgraphNode>& nodes, CUgraphNode* list, std::size_t* count) {
  give_list(nodes, list, checked(count));
  *count = list != nullptr ? std::min(*count, nodes.size()) : nodes.size();
}

template <class Predicate>
std::vector<CUgraphNode> nodes_where(const Graph& graph, Predicate predicate) {
  std::vector<CUgraphNode> found;
  for (const auto& [handle, node] : graph.nodes()) {
    if (predicate(node)) found.push_back(handle);
  }
  return found;
}

}  // namespace

Graph& tilecheck::runtime::graph_holding(Device& device, CUgraphNode node) {
  for (const auto& [handle, graph] : device.streams.graphs) {
    if (graph->nodes().contains(node)) return *graph;
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return with_driver([&](Device& device) {
    require(flags == 0);
    checked(graph) = device.streams.graphs.add(Graph{});
  });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph graph) {
  return with_driver([&](Device& device) {
    checked(clone) = device.streams.graphs.add(device.streams.graphs[graph].clone());
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return with_driver([&](Device& device) { device.streams.graphs.erase(graph); });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return with_driver([&](Device& device) {
    const auto any = [](const Node&) { return true; };
    give_nodes(nodes_where(device.streams.graphs[graph], any), nodes, count);
  });
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return with_driver([&](Device& device) {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    give_nodes(nodes_where(device.streams.graphs[graph], is_root), nodes, count);
  });
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges,
                         size_t* count) {
  return with_driver([&](Device& device) {
    std::vector<CUgraphNode> sources;
    std::vector<CUgraphNode> targets;
    std::vector<CUgraphEdgeData> data;
    for (const auto& [handle, node] : device.streams.graphs[graph].nodes()) {
      sources.insert(sources.end(), node.dependencies.begin(), node.dependencies.end());
      targets.resize(sources.size(), handle);
      for (CUgraphNode source : node.dependencies) data.push_back(data_of(node.edge_data, source));
    }
    give_list(targets, to, checked(count));
    give_list(data, edges, *count);
    give_nodes(sources, from, count);
  });
}

CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                    size_t* count) {
  return with_driver([&](Device& device) {
    const Node& found = graph_holding(device, node)[node];
    std::vector<CUgraphEdgeData> data(found.dependencies.size());
    std::ranges::transform(found.dependencies, data.begin(),
                           [&](CUgraphNode source) { return data_of(found.edge_data, source); });
    give_list(data, edges, checked(count));
    give_nodes(found.dependencies, nodes, count);
  });
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                      size_t* count) {
  return with_driver([&](Device& device) {
    const auto follows = [&](const Node& other) {
      return std::ranges::count(other.dependencies, node) != 0;
    };
    Graph& graph = graph_holding(device, node);
    const std::vector<CUgraphNode> dependents = nodes_where(graph, follows);
    std::vector<CUgraphEdgeData> data(dependents.size());
    std::ranges::transform(dependents, data.begin(), [&](CUgraphNode target) {
      return data_of(graph[target].edge_data, node);
    });
    give_list(data, edges, checked(count));
    give_nodes(dependents, nodes, count);
  });
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edges, size_t count) {
  return with_driver([&](Device& device) {
    for (size_t i = 0; i < count; ++i) {
      device.streams.graphs[graph].connect(list_of(from, count)[i], list_of(to, count)[i],
                                           edges != nullptr ? edges[i] : CUgraphEdgeData{});
    }
  });
}

CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* /*edges*/, size_t count) {
  return with_driver([&](Device& device) {
    for (size_t i = 0; i < count; ++i) {
      device.streams.graphs[graph].disconnect(list_of(from, count)[i], list_of(to, count)[i]);
    }
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  return in_context([&](Device& device) {
    if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0)
      unsupported("launching graphs from kernels");
    const Graph& original = device.streams.graphs[graph];
    require(original.in_order().size() == original.nodes().size());
    checked(executable) = device.streams.executables.add(original);
  });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  if (parameters == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult status = cuGraphInstantiateWithFlags(executable, graph, parameters->flags);
  parameters->hErrNode_out = nullptr;
  parameters->result_out =
      status == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  return status;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                           CUgraphExecUpdateResultInfo* info) {
  return in_context([&](Device& device) {
    checked(info) =
        device.streams.executables[executable].update_from(device.streams.graphs[graph]);
    require(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return in_context([&](Device& device) {
    require(device.streams.executables.contains(executable) && device.streams.exists(stream));
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return in_context([&](Device& device) { launch_graph(device, executable, stream); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return with_driver([&](Device& device) { device.streams.executables.erase(executable); });
}
