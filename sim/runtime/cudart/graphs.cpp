// Whole graphs: their edges, and instantiating, updating and launching them.
#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return forward([&] { return cuGraphCreate(graph, flags); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return forward([&] { return cuGraphClone(clone, graph); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return forward([&] { return cuGraphDestroy(graph); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return forward([&] { return cuGraphGetNodes(graph, nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return forward([&] { return cuGraphGetRootNodes(graph, nodes, count); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              cudaGraphEdgeData* edges, size_t* count) {
  return forward(
      [&] { return cuGraphGetEdges(graph, from, to, twin<CUgraphEdgeData>(edges), count); });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         cudaGraphEdgeData* edges, size_t* count) {
  return forward(
      [&] { return cuGraphNodeGetDependencies(node, nodes, twin<CUgraphEdgeData>(edges), count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           cudaGraphEdgeData* edges, size_t* count) {
  return forward([&] {
    return cuGraphNodeGetDependentNodes(node, nodes, twin<CUgraphEdgeData>(edges), count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                     size_t count) {
  return forward([&] {
    return cuGraphAddDependencies(graph, from, to, twin<const CUgraphEdgeData>(edges), count);
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                        size_t count) {
  return forward([&] {
    return cuGraphRemoveDependencies(graph, from, to, twin<const CUgraphEdgeData>(edges), count);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return forward([&] { return cuGraphInstantiateWithFlags(executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return forward([&] { return cuGraphInstantiateWithFlags(executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return forward([&] {
    return cuGraphInstantiateWithParams(executable, graph,
                                        twin<CUDA_GRAPH_INSTANTIATE_PARAMS>(parameters));
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return forward([&] {
    return cuGraphExecUpdate(executable, graph, twin<CUgraphExecUpdateResultInfo>(info));
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return forward([&] { return cuGraphUpload(executable, stream); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return forward([&] { return cuGraphLaunch(executable, stream); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return forward([&] { return cuGraphExecDestroy(executable); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute,
                                           void* value) {
  const auto own = static_cast<CUgraphMem_attribute>(attribute);
  return forward([&] { return cuDeviceGetGraphMemAttribute(ordinal, own, value); });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute,
                                           void* value) {
  const auto own = static_cast<CUgraphMem_attribute>(attribute);
  return forward([&] { return cuDeviceSetGraphMemAttribute(ordinal, own, value); });
}

cudaError_t cudaDeviceGraphMemTrim(int ordinal) {
  return forward([&] { return cuDeviceGraphMemTrim(ordinal); });
}
