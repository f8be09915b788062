// Adding nodes to a graph, and changing them there or in its executable copy.
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

// The parameters of a kernel node leave out its attributes, which it keeps from `before`.
Launch relaunch(Device& device, const Launch& before, const CUDA_KERNEL_NODE_PARAMS& given) {
  Launch launch = before;
  launch.function = given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern);
  launch.shape.grid = {given.gridDimX, given.gridDimY, given.gridDimZ};
  launch.shape.block = {given.blockDimX, given.blockDimY, given.blockDimZ};
  launch.shape.dynamic_shared_bytes = given.sharedMemBytes;
  complete_launch(device.machine, device.libraries, launch, given.kernelParams, given.extra);
  return launch;
}

// A node's work, from the argument that describes it.
Work work_of(Device& device, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return relaunch(device, {}, checked(kernel));
}
Work work_of(Device& device, const CUDA_MEMCPY3D* copy) {
  return copy_of(device.machine, checked(copy));
}
Work work_of(Device& device, const CUDA_MEMSET_NODE_PARAMS* fill) {
  return fill_of(device.machine, checked(fill));
}
Work work_of(Device& /*device*/, const CUDA_HOST_NODE_PARAMS* call) {
  return host_call_of(checked(call));
}
Work work_of(Device& device, CUgraph child) {
  return Subgraph{std::make_shared<Graph>(device.streams.graphs[child])};
}
Work work_of(Device& device, CUDA_MEM_ALLOC_NODE_PARAMS* request) {
  require(checked(request).bytesize != 0);
  Allocate work{device.allocations.reserve({.bytes = request->bytesize})};
  request->dptr = work.allocation->address;
  return work;
}
Work work_of(Device& /*device*/, const Work& work) { return work; }

template <class Description>
CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
             const Description& description, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device& device) {
    checked(node) = device.streams.graphs[graph].add(work_of(device, description),
                                                     list_of(dependencies, count));
  };
  return with_driver(body, name);
}

// In the node's own graph if there is no executable.
template <class Description>
CUresult change(std::optional<CUgraphExec> executable, CUgraphNode node,
                const Description& description, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device& device) {
    Work& old =
        (executable ? device.streams.executables[*executable] : graph_holding(device, node))[node]
            .work;
    if constexpr (std::is_same_v<Description, const CUDA_KERNEL_NODE_PARAMS*>) {
      old = relaunch(device, checked(std::get_if<Launch>(&old)), checked(description));
    } else {
      Work work = work_of(device, description);
      require(work.index() == old.index());
      old = std::move(work);
    }
  };
  return with_driver(body, name);
}

}  // namespace

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return add(node, graph, after, count, kernel);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return add(node, graph, after, count, copy);
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* fill,
                              CUcontext /*context*/) {
  return add(node, graph, after, count, fill);
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                            size_t count, const CUDA_HOST_NODE_PARAMS* call) {
  return add(node, graph, after, count, call);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                  size_t count, CUgraph child) {
  return add(node, graph, after, count, child);
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                             size_t count) {
  return add(node, graph, after, count, Nothing{});
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                   size_t count, CUevent event) {
  return add(node, graph, after, count, RecordEvent{event});
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                 size_t count, CUevent event) {
  return add(node, graph, after, count, WaitForEvent{event});
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS* request) {
  return add(node, graph, after, count, request);
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                               size_t count, CUdeviceptr address) {
  return add(node, graph, after, count, Free{address});
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change(std::nullopt, node, kernel);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change(executable, node, kernel);
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  return change(std::nullopt, node, copy);
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return change(executable, node, copy);
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill) {
  return change(std::nullopt, node, fill);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* fill,
                                        CUcontext /*context*/) {
  return change(executable, node, fill);
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* call) {
  return change(std::nullopt, node, call);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* call) {
  return change(executable, node, call);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
  return with_driver([&](Device& device) {
    Node& found = graph_holding(device, node)[node];
    if (std::holds_alternative<LibraryCall>(found.work))
      unsupported("the kernel of a library call");
    Launch& launch = checked(std::get_if<Launch>(&found.work));
    found.arguments.clear();
    for (const auto& parameter : device.libraries[launch.function].kernel().parameters()) {
      found.arguments.push_back(launch.parameters.data() + parameter.offset);
    }
    const auto& [grid, block] = std::pair(launch.shape.grid, launch.shape.block);
    checked(kernel) = {launch.function,
                       grid.x,
                       grid.y,
                       grid.z,
                       block.x,
                       block.y,
                       block.z,
                       launch.shape.dynamic_shared_bytes,
                       found.arguments.data(),
                       nullptr,
                       nullptr,
                       nullptr};
  });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return with_driver(
      [&](Device& device) { checked(type) = type_of(graph_holding(device, node)[node].work); });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  return with_driver(
      [&](Device& device) { device.streams.executables[executable][node].enabled = enabled != 0; });
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned* enabled) {
  return with_driver([&](Device& device) {
    checked(enabled) = device.streams.executables[executable][node].enabled ? 1 : 0;
  });
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  return with_driver([&](Device& device) { graph_holding(device, node).remove(node); });
}
