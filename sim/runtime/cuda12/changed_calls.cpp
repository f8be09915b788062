// The runtime's calls whose meaning or arguments CUDA 13 changed, as CUDA 12 has them.
// generate_jumps.py gives each to libcudart.so.12, without the prefix.
#include "sim/runtime/cuda12/cuda12.h"
#include "sim/runtime/cudart/cudart.h"
#include "sim/runtime/exports.h"

using namespace tilecheck::runtime;

namespace {

struct PointerAttributes {
  cudaMemoryType type;
  int device;
  void* device_pointer;
  void* host_pointer;
};

}  // namespace

#define TILECHECK_UNSUPPORTED(name) \
  int cuda12_##name() { return unsupported_export(#name); }

extern "C" {

cudaError_t cuda12_cudaRuntimeGetVersion(int* version) {
  return runtime_call(
      Needs::nothing, [&](Device&) { checked(version) = cuda12::runtime_version; },
      "cudaRuntimeGetVersion");
}

cudaError_t cuda12_cudaGetDriverEntryPoint(const char* name, void** address,
                                           unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, address, cuda12::runtime_version, flags, result);
}
TILECHECK_PER_THREAD(cudaError_t, cuda12_cudaGetDriverEntryPoint,
                     (const char* name, void** address, unsigned long long flags,
                      cudaDriverEntryPointQueryResult* result),
                     (name, address, flags, result))

cudaError_t cuda12_cudaPointerGetAttributes(void* attributes, const void* pointer) {
  cudaPointerAttributes found{};
  const cudaError_t status =
      cudaPointerGetAttributes(attributes != nullptr ? &found : nullptr, pointer);
  if (status == cudaSuccess) {
    store_if_wanted(
        static_cast<PointerAttributes*>(attributes),
        PointerAttributes{found.type, found.device, found.devicePointer, found.hostPointer});
  }
  return status;
}

cudaError_t cuda12_cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                 int ordinal) {
  return cudaMemAdvise(pointer, bytes, advice, cuda12::location_of<cudaMemLocation>(ordinal));
}

cudaError_t cuda12_cudaMemPrefetchAsync(const void* pointer, size_t bytes, int ordinal,
                                        cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, cuda12::location_of<cudaMemLocation>(ordinal), 0,
                              stream);
}
TILECHECK_PER_THREAD(cudaError_t, cuda12_cudaMemPrefetchAsync,
                     (const void* pointer, size_t bytes, int ordinal, cudaStream_t stream),
                     (pointer, bytes, ordinal, stream))

cudaError_t cuda12_cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                               unsigned long long* id, cudaGraph_t* graph,
                                               const cudaGraphNode_t** nodes, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, nullptr, count);
}
TILECHECK_PER_THREAD(cudaError_t, cuda12_cudaStreamGetCaptureInfo_v2,
                     (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                      cudaGraph_t* graph, const cudaGraphNode_t** nodes, size_t* count),
                     (stream, status, id, graph, nodes, count))

cudaError_t cuda12_cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id) {
  return cudaStreamGetCaptureInfo(stream, status, id);
}
TILECHECK_PER_THREAD(cudaError_t, cuda12_cudaStreamGetCaptureInfo,
                     (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id),
                     (stream, status, id))

cudaError_t cuda12_cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                       size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}
TILECHECK_PER_THREAD(cudaError_t, cuda12_cudaStreamUpdateCaptureDependencies,
                     (cudaStream_t stream, cudaGraphNode_t* nodes, size_t count, unsigned flags),
                     (stream, nodes, count, flags))

cudaError_t cuda12_cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

cudaError_t cuda12_cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

cudaError_t cuda12_cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                  size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

cudaError_t cuda12_cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                            const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

cudaError_t cuda12_cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

cudaError_t cuda12_cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count,
                                    cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}

// Every device since compute capability 1.3 has doubles, and leaves them as they are.
cudaError_t cuda12_cudaSetDoubleForDevice(double* /*value*/) { return cudaSuccess; }
cudaError_t cuda12_cudaSetDoubleForHost(double* /*value*/) { return cudaSuccess; }

// These must not reach their namesakes, which take other arguments.
TILECHECK_UNSUPPORTED(cudaLaunchCooperativeKernelMultiDevice)
TILECHECK_UNSUPPORTED(cudaMemcpy3DBatchAsync)
TILECHECK_UNSUPPORTED(cudaMemcpy3DBatchAsync_ptsz)
TILECHECK_UNSUPPORTED(cudaMemcpyBatchAsync)
TILECHECK_UNSUPPORTED(cudaMemcpyBatchAsync_ptsz)

}  // extern "C"
