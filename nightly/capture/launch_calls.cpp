// The calls that launch kernels, and those of <tilecheck/nightly.h>. The library is
// preloaded, so a program gets these in place of CUDA's, which they call in turn.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <tilecheck/nightly.h>

#include "nightly/capture/kernels.h"
#include "nightly/capture/recorder.h"

using namespace tilecheck::nightly;

namespace {

// The runtime starts the driver, and gives a thread its context, only when it first needs them.
void start_runtime() {
  CUcontext context = nullptr;
  const auto get_current =
      reinterpret_cast<decltype(&cuCtxGetCurrent)>(real_symbol("cuCtxGetCurrent"));
  if (get_current != nullptr) get_current(&context);
  if (context == nullptr) TILECHECK_REAL(cudaFree)(nullptr);
}

template <class Start>
cudaError_t runtime_launch(const void* function, dim3 grid, dim3 block, void** arguments,
                           Start start) {
  const Recorder::Turn recorder;
  if (!recorder || recorder->captures_a_stream()) return start();
  start_runtime();
  const auto describe = [&] {
    return runtime_launch_of(function, grid, block, arguments, recorder->mirrors);
  };
  return static_cast<cudaError_t>(recorder->launch(describe, start));
}

template <class Start>
CUresult driver_launch(CUfunction function, dim3 grid, dim3 block, void** arguments, Start start) {
  const Recorder::Turn recorder;
  if (!recorder) return start();
  const auto describe = [&] { return driver_launch_of(function, grid, block, arguments); };
  return static_cast<CUresult>(recorder->launch(describe, start));
}

template <class Start>
auto graph_launch(Start start) {
  const Recorder::Turn recorder;
  if (!recorder) return start();
  return static_cast<decltype(start())>(recorder->launch([] { return Launch{"a graph"}; }, start));
}

template <class Call>
auto change_stream_captures(int change, Call call) {
  const Recorder::Turn recorder;
  const auto status = call();
  // A capture that has been invalidated ends with an error.
  const bool ends_one = change < 0 && recorder && recorder->captures_a_stream();
  if (recorder && (status == 0 || ends_one)) recorder->count_stream_captures(change);
  return status;
}

}  // namespace

// Each call that takes a stream has a twin for the per-thread default stream.
#define TILECHECK_STREAM_CALLS(twin)                                                              \
  cudaError_t __cudaLaunchKernel##twin(cudaKernel_t kernel, dim3 grid, dim3 block,                \
                                       void** arguments, size_t shared, cudaStream_t stream) {    \
    return runtime_launch(kernel, grid, block, arguments, [&] {                                   \
      return TILECHECK_REAL(__cudaLaunchKernel##twin)(kernel, grid, block, arguments, shared,     \
                                                      stream);                                    \
    });                                                                                           \
  }                                                                                               \
  cudaError_t cudaLaunchKernel##twin(const void* kernel, dim3 grid, dim3 block, void** arguments, \
                                     size_t shared, cudaStream_t stream) {                        \
    return runtime_launch(kernel, grid, block, arguments, [&] {                                   \
      return TILECHECK_REAL(cudaLaunchKernel##twin)(kernel, grid, block, arguments, shared,       \
                                                    stream);                                      \
    });                                                                                           \
  }                                                                                               \
  cudaError_t cudaLaunchCooperativeKernel##twin(const void* kernel, dim3 grid, dim3 block,        \
                                                void** arguments, size_t shared,                  \
                                                cudaStream_t stream) {                            \
    return runtime_launch(kernel, grid, block, arguments, [&] {                                   \
      return TILECHECK_REAL(cudaLaunchCooperativeKernel##twin)(kernel, grid, block, arguments,    \
                                                               shared, stream);                   \
    });                                                                                           \
  }                                                                                               \
  cudaError_t cudaLaunchKernelExC##twin(const cudaLaunchConfig_t* config, const void* kernel,     \
                                        void** arguments) {                                       \
    const auto start = [&] {                                                                      \
      return TILECHECK_REAL(cudaLaunchKernelExC##twin)(config, kernel, arguments);                \
    };                                                                                            \
    if (config == nullptr) return start();                                                        \
    return runtime_launch(kernel, config->gridDim, config->blockDim, arguments, start);           \
  }                                                                                               \
  CUresult cuLaunchKernel##twin(CUfunction kernel, unsigned x, unsigned y, unsigned z,            \
                                unsigned threads_x, unsigned threads_y, unsigned threads_z,       \
                                unsigned shared, CUstream stream, void** arguments,               \
                                void** extra) {                                                   \
    return driver_launch(kernel, {x, y, z}, {threads_x, threads_y, threads_z}, arguments, [&] {   \
      return TILECHECK_REAL(cuLaunchKernel##twin)(kernel, x, y, z, threads_x, threads_y,          \
                                                  threads_z, shared, stream, arguments, extra);   \
    });                                                                                           \
  }                                                                                               \
  CUresult cuLaunchKernelEx##twin(const CUlaunchConfig* config, CUfunction kernel,                \
                                  void** arguments, void** extra) {                               \
    const auto start = [&] {                                                                      \
      return TILECHECK_REAL(cuLaunchKernelEx##twin)(config, kernel, arguments, extra);            \
    };                                                                                            \
    if (config == nullptr) return start();                                                        \
    return driver_launch(kernel, {config->gridDimX, config->gridDimY, config->gridDimZ},          \
                         {config->blockDimX, config->blockDimY, config->blockDimZ}, arguments,    \
                         start);                                                                  \
  }                                                                                               \
  cudaError_t cudaGraphLaunch##twin(cudaGraphExec_t graph, cudaStream_t stream) {                 \
    return graph_launch([&] { return TILECHECK_REAL(cudaGraphLaunch##twin)(graph, stream); });    \
  }                                                                                               \
  CUresult cuGraphLaunch##twin(CUgraphExec graph, CUstream stream) {                              \
    return graph_launch([&] { return TILECHECK_REAL(cuGraphLaunch##twin)(graph, stream); });      \
  }                                                                                               \
  cudaError_t cudaStreamBeginCapture##twin(cudaStream_t stream, cudaStreamCaptureMode mode) {     \
    return change_stream_captures(                                                                \
        1, [&] { return TILECHECK_REAL(cudaStreamBeginCapture##twin)(stream, mode); });           \
  }                                                                                               \
  cudaError_t cudaStreamBeginCaptureToGraph##twin(                                                \
      cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* nodes,                       \
      const cudaGraphEdgeData* edges, size_t count, cudaStreamCaptureMode mode) {                 \
    return change_stream_captures(1, [&] {                                                        \
      return TILECHECK_REAL(cudaStreamBeginCaptureToGraph##twin)(stream, graph, nodes, edges,     \
                                                                 count, mode);                    \
    });                                                                                           \
  }                                                                                               \
  cudaError_t cudaStreamEndCapture##twin(cudaStream_t stream, cudaGraph_t* graph) {               \
    return change_stream_captures(                                                                \
        -1, [&] { return TILECHECK_REAL(cudaStreamEndCapture##twin)(stream, graph); });           \
  }                                                                                               \
  CUresult cuStreamBeginCapture_v2##twin(CUstream stream, CUstreamCaptureMode mode) {             \
    return change_stream_captures(                                                                \
        1, [&] { return TILECHECK_REAL(cuStreamBeginCapture_v2##twin)(stream, mode); });          \
  }                                                                                               \
  CUresult cuStreamEndCapture##twin(CUstream stream, CUgraph* graph) {                            \
    return change_stream_captures(                                                                \
        -1, [&] { return TILECHECK_REAL(cuStreamEndCapture##twin)(stream, graph); });             \
  }

extern "C" {

TILECHECK_STREAM_CALLS()
TILECHECK_STREAM_CALLS(_ptsz)

void tilecheck_nightly_begin_section(const char* name) {
  if (const Recorder::Turn recorder{}) recorder->begin_section(name);
}

void tilecheck_nightly_mark_unordered(const void* data, size_t entries, size_t entry_bytes) {
  if (const Recorder::Turn recorder{}) {
    recorder->mirrors.mark_unordered(reinterpret_cast<std::uintptr_t>(data), entries, entry_bytes);
  }
}

}  // extern "C"
