// Stream capture, and graphs built by hand. Compiled with the per-thread default stream.
#include "tests/sim/runtime/recorded/show.h"

// Appends a decimal digit, so that the total spells the order of the launches.
__global__ void append(int* total, int digit) { *total = *total * 10 + digit; }

namespace {

int* total = nullptr;
int* on_host = nullptr;
cudaStream_t stream = nullptr;
cudaStream_t side = nullptr;
cudaEvent_t event = nullptr;

int take_total() {
  int value = 0;
  cudaDeviceSynchronize();
  cudaMemcpy(&value, total, sizeof value, cudaMemcpyDeviceToHost);
  cudaMemset(total, 0, sizeof value);
  cudaDeviceSynchronize();
  return value;
}

int capture_status(cudaStream_t of) {
  auto status = cudaStreamCaptureStatusNone;
  const int error = cudaStreamIsCapturing(of, &status);
  return error != 0 ? error : status;
}

void show_graph(cudaGraph_t graph) {
  std::size_t count = 0;
  std::size_t roots = 0;
  std::size_t edges = 0;
  cudaGraphGetNodes(graph, nullptr, &count);
  std::vector<cudaGraphNode_t> nodes(count);
  cudaGraphGetNodes(graph, nodes.data(), &count);
  cudaGraphGetRootNodes(graph, nullptr, &roots);
  cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
  std::printf("%zu roots, %zu edges, types", roots, edges);
  for (cudaGraphNode_t node : nodes) {
    auto type = cudaGraphNodeTypeCount;
    cudaGraphNodeGetType(node, &type);
    std::printf(" %d", type);
  }
  std::puts("");
}

cudaGraph_t capture_digits(const std::vector<int>& digits) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeThreadLocal);
  for (const int digit : digits) append<<<1, 1>>>(total, digit);
  cudaStreamEndCapture(nullptr, &graph);
  return graph;
}

void fork_and_join() {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, stream>>>(total, 1);
  SHOW(cudaEventRecord(event, stream));
  SHOW(cudaStreamWaitEvent(side, event));
  SHOW_VALUE(capture_status(side));
  append<<<1, 1, 0, side>>>(total, 2);
  SHOW(cudaMemsetAsync(total + 1, 0, 4, stream));
  SHOW(cudaEventRecord(event, side));
  SHOW(cudaStreamWaitEvent(stream, event));
  SHOW(cudaMemcpyAsync(on_host, total, 4, cudaMemcpyDeviceToHost, stream));
  SHOW(cudaLaunchHostFunc(stream, [](void* /*data*/) { on_host[1] = -on_host[0]; }, nullptr));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW_VALUE(capture_status(side));
  SHOW_VALUE(take_total());
  show_graph(graph);
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaGraphUpload(executable, stream));
  SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaGraphLaunch(executable, stream));
  SHOW_VALUE(take_total());
  SHOW_VALUE(on_host[1]);
  SHOW(cudaGraphExecDestroy(executable));
}

void during_capture(const char* name, cudaError_t (*call)(),
                    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, mode);
  const int status = call();
  const int state = capture_status(stream);
  const int next = cudaMemsetAsync(total, 0, 4, stream);
  const int end = cudaStreamEndCapture(stream, &graph);
  std::printf("%s -> %d, state %d, next %d, end %d, graph %d, then %d\n", name, status, state, next,
              end, graph != nullptr, capture_status(stream));
}

void capture_rules() {
  static void* memory = nullptr;
  static cudaGraph_t graph = nullptr;
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  during_capture("begin",
                 [] { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); });
  during_capture("stream sync", [] { return cudaStreamSynchronize(stream); });
  during_capture("stream query", [] { return cudaStreamQuery(stream); });
  during_capture("device sync", [] { return cudaDeviceSynchronize(); });
  during_capture("malloc", [] { return cudaMalloc(&memory, 4); });
  during_capture(
      "relaxed malloc", [] { return cudaMalloc(&memory, 4); }, cudaStreamCaptureModeRelaxed);
  during_capture("free", [] { return cudaFree(memory); });
  during_capture("legacy", [] { return cudaMemsetAsync(total, 0, 4, cudaStreamLegacy); });
  during_capture("empty grid", [] {
    cudaGetLastError();
    append<<<0, 1, 0, stream>>>(total, 1);
    return cudaGetLastError();
  });
  during_capture("event sync", [] {
    cudaEventRecord(event, stream);
    return cudaEventSynchronize(event);
  });
  during_capture("unjoined", [] {
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    return cudaMemsetAsync(total, 0, 4, side);
  });
  during_capture("end elsewhere", [] {
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    return cudaStreamEndCapture(side, &graph);
  });
  during_capture("outside event", [] {
    cudaEventRecord(event, side);
    return cudaStreamWaitEvent(stream, event);
  });
}

void by_hand() {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t last = nullptr;
  cudaGraphNode_t first = nullptr;
  cudaGraphNode_t fill = nullptr;
  cudaGraphNode_t child = nullptr;
  cudaGraphNode_t empty = nullptr;
  cudaGraphNode_t copy = nullptr;
  int digit = 9;
  void* arguments[] = {&total, &digit};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(append), 1, 1, 0, arguments, nullptr};
  const cudaMemsetParams seven{total, 0, 7, 4, 1, 1};
  SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaGraphAddKernelNode(&last, graph, nullptr, 0, &kernel));
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &seven));
  digit = 1;
  SHOW(cudaGraphAddKernelNode(&first, graph, &fill, 1, &kernel));
  SHOW(cudaGraphAddChildGraphNode(&child, graph, &first, 1, capture_digits({2, 3})));
  SHOW(cudaGraphAddEmptyNode(&empty, graph, &child, 1));
  SHOW(cudaGraphAddDependencies(graph, &empty, &last, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &empty, &last, nullptr, 1));
  SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &last, 1, on_host, total, 4, cudaMemcpyDefault));
  show_graph(graph);
  SHOW(cudaGraphInstantiate(&executable, graph));
  digit = 5;
  SHOW(cudaGraphKernelNodeSetParams(first, &kernel));
  cudaGraphLaunch(executable, stream);
  SHOW_VALUE(take_total());
  SHOW_VALUE(on_host[0]);
  SHOW(cudaGraphExecKernelNodeSetParams(executable, last, &kernel));
  SHOW(cudaGraphExecKernelNodeSetParams(executable, fill, &kernel));
  SHOW(cudaGraphNodeSetEnabled(executable, first, 0));
  cudaGraphLaunch(executable, stream);
  SHOW_VALUE(take_total());

  cudaKernelNodeParams read{};
  SHOW(cudaGraphKernelNodeGetParams(first, &read));
  SHOW_VALUE(read.func == kernel.func);
  SHOW_VALUE(*static_cast<int*>(read.kernelParams[1]));
  cudaGraph_t clone = nullptr;
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphAddDependencies(graph, &last, &fill, nullptr, 1));
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphRemoveDependencies(graph, &last, &fill, nullptr, 1));
  SHOW(cudaGraphDestroyNode(copy));
  show_graph(graph);
  SHOW(cudaGraphInstantiate(&executable, clone));
  cudaGraphLaunch(executable, stream);
  SHOW_VALUE(take_total());
}

void updates() {
  cudaGraphExec_t executable = nullptr;
  cudaGraphExecUpdateResultInfo info{};
  cudaGraphInstantiate(&executable, capture_digits({1, 2}));
  SHOW(cudaGraphExecUpdate(executable, capture_digits({3, 4}), &info));
  SHOW(cudaGraphExecUpdate(executable, capture_digits({5, 6, 7}), &info));
  SHOW_VALUE(info.result);
  cudaGraphLaunch(executable, nullptr);
  SHOW_VALUE(take_total());
}

void allocation_nodes() {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  int* scratch = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(cudaMallocAsync(&scratch, 4, stream));
  cudaMemcpyAsync(scratch, total, 4, cudaMemcpyDeviceToDevice, stream);
  append<<<1, 1, 0, stream>>>(scratch, 8);
  cudaMemcpyAsync(total, scratch, 4, cudaMemcpyDeviceToDevice, stream);
  SHOW(cudaFreeAsync(scratch, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
  show_graph(graph);
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaGraphLaunch(executable, stream));
  SHOW_VALUE(take_total());
}

}  // namespace

int main() {
  cudaMalloc(&total, 8);
  cudaMemset(total, 0, 8);
  cudaMallocHost(&on_host, 8);
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaEventCreate(&event);
  cudaDeviceSynchronize();
  fork_and_join();
  by_hand();
  updates();
  allocation_nodes();
  capture_rules();
  return finish();
}
