// Adding nodes to a graph, and changing them there or in its executable copy.
#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

CUDA_KERNEL_NODE_PARAMS kernel_of(const cudaKernelNodeParams* kernel) {
  const dim3& grid = checked(kernel).gridDim;
  const dim3& block = kernel->blockDim;
  return {function_named(kernel->func),
          grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          kernel->sharedMemBytes,
          kernel->kernelParams,
          kernel->extra,
          nullptr,
          nullptr};
}

// Good until the end of the statement.
template <class T>
const T* temporary(const T& value) {
  return &value;
}

}  // namespace

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* kernel) {
  return runtime_call(Needs::context, [&](Device&) {
    CUDA_KERNEL_NODE_PARAMS found{};
    pass_on(cuGraphKernelNodeGetParams(node, &found));
    checked(kernel) = {const_cast<void*>(name_of_function(found.func)),
                       {found.gridDimX, found.gridDimY, found.gridDimZ},
                       {found.blockDimX, found.blockDimY, found.blockDimZ},
                       found.sharedMemBytes,
                       found.kernelParams,
                       found.extra};
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* kernel) {
  return forward([&] {
    return cuGraphAddKernelNode(node, graph, after, count, temporary(kernel_of(kernel)));
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return forward([&] { return cuGraphKernelNodeSetParams(node, temporary(kernel_of(kernel))); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return forward([&] {
    return cuGraphExecKernelNodeSetParams(executable, node, temporary(kernel_of(kernel)));
  });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* copy) {
  return forward([&] {
    return cuGraphAddMemcpyNode(node, graph, after, count, temporary(box_copy(checked(copy))),
                                nullptr);
  });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
  return forward(
      [&] { return cuGraphMemcpyNodeSetParams(node, temporary(box_copy(checked(copy)))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* copy) {
  return forward([&] {
    return cuGraphExecMemcpyNodeSetParams(executable, node, temporary(box_copy(checked(copy))),
                                          nullptr);
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return forward([&] {
    return cuGraphAddMemcpyNode(node, graph, after, count,
                                temporary(line_copy(to, from, bytes, kind)), nullptr);
  });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from,
                                           size_t bytes, cudaMemcpyKind kind) {
  return forward([&] {
    return cuGraphMemcpyNodeSetParams(node, temporary(line_copy(to, from, bytes, kind)));
  });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               void* to, const void* from, size_t bytes,
                                               cudaMemcpyKind kind) {
  return forward([&] {
    return cuGraphExecMemcpyNodeSetParams(executable, node,
                                          temporary(line_copy(to, from, bytes, kind)), nullptr);
  });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* fill) {
  return forward([&] {
    return cuGraphAddMemsetNode(node, graph, after, count,
                                twin<const CUDA_MEMSET_NODE_PARAMS>(fill), nullptr);
  });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* fill) {
  return forward(
      [&] { return cuGraphMemsetNodeSetParams(node, twin<const CUDA_MEMSET_NODE_PARAMS>(fill)); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* fill) {
  return forward([&] {
    return cuGraphExecMemsetNodeSetParams(executable, node,
                                          twin<const CUDA_MEMSET_NODE_PARAMS>(fill), nullptr);
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* call) {
  return forward([&] {
    return cuGraphAddHostNode(node, graph, after, count, twin<const CUDA_HOST_NODE_PARAMS>(call));
  });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* call) {
  return forward(
      [&] { return cuGraphHostNodeSetParams(node, twin<const CUDA_HOST_NODE_PARAMS>(call)); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* call) {
  return forward([&] {
    return cuGraphExecHostNodeSetParams(executable, node, twin<const CUDA_HOST_NODE_PARAMS>(call));
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return forward([&] { return cuGraphAddChildGraphNode(node, graph, after, count, child); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return forward([&] { return cuGraphAddEmptyNode(node, graph, after, count); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, size_t count,
                                        cudaEvent_t event) {
  return forward([&] { return cuGraphAddEventRecordNode(node, graph, after, count, event); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                      const cudaGraphNode_t* after, size_t count,
                                      cudaEvent_t event) {
  return forward([&] { return cuGraphAddEventWaitNode(node, graph, after, count, event); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count,
                                     cudaMemAllocNodeParams* request) {
  return forward([&] {
    return cuGraphAddMemAllocNode(node, graph, after, count,
                                  twin<CUDA_MEM_ALLOC_NODE_PARAMS>(request));
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count, void* pointer) {
  return forward(
      [&] { return cuGraphAddMemFreeNode(node, graph, after, count, address_of(pointer)); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return forward([&] { return cuGraphNodeGetType(node, twin<CUgraphNodeType>(type)); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned enabled) {
  return forward([&] { return cuGraphNodeSetEnabled(executable, node, enabled); });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* enabled) {
  return forward([&] { return cuGraphNodeGetEnabled(executable, node, enabled); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return forward([&] { return cuGraphDestroyNode(node); });
}
