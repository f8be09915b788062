// Makes the calls that CUDA 13 changed or dropped, as a program of CUDA 12 does.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__)
#define CALL(...) expect(static_cast<int>(__VA_ARGS__) == 0, #__VA_ARGS__)

namespace {

void expect(bool holds, const char* text) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", text);
  std::exit(1);
}

// Catches a call that writes CUDA 13's larger struct.
template <class Struct>
struct Guarded {
  Struct value{};
  unsigned char after[128];

  Guarded() { std::memset(after, 0xAB, sizeof after); }
  ~Guarded() {
    for (const unsigned char byte : after) EXPECT(byte == 0xAB);
  }
};

__global__ void append(int* digits, int digit) { *digits = *digits * 10 + digit; }

int attribute(cudaDeviceAttr name) {
  int value = 0;
  CALL(cudaDeviceGetAttribute(&value, name, 0));
  return value;
}

void properties() {
  Guarded<cudaDeviceProp> guarded;
  const cudaDeviceProp& device = guarded.value;
  CALL(cudaGetDeviceProperties(&guarded.value, 0));
  EXPECT(device.clockRate > 0 && device.clockRate == attribute(cudaDevAttrClockRate));
  EXPECT(device.memoryClockRate == attribute(cudaDevAttrMemoryClockRate));
  EXPECT(device.deviceOverlap == 1 && device.singleToDoublePrecisionPerfRatio == 2);
  EXPECT(device.computeMode == cudaComputeModeDefault && device.canMapHostMemory == 1);
  EXPECT(device.unifiedAddressing == 1 && device.managedMemory == 1);
  EXPECT(device.cooperativeLaunch == 1 && device.clusterLaunch == 1);
  EXPECT(cudaGetDeviceProperties(&guarded.value, 1) == cudaErrorInvalidDevice);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  int version = 0;
  CALL(cudaRuntimeGetVersion(&version));
  EXPECT(version / 1000 == 12);
}

void managed_memory(int* managed) {
  Guarded<cudaPointerAttributes> found;
  CALL(cudaPointerGetAttributes(&found.value, managed));
  EXPECT(found.value.type == cudaMemoryTypeManaged && found.value.hostPointer == managed);
  CALL(cudaMemAdvise(managed, 4, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
  CALL(cudaMemAdvise_v2(managed, 4, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeDevice, 0}));
  CALL(cudaMemPrefetchAsync(managed, 4, 0, nullptr));
  CALL(cudaMemPrefetchAsync_v2(managed, 4, {cudaMemLocationTypeHost, 0}, 0, nullptr));
  const auto address = reinterpret_cast<CUdeviceptr>(managed);
  CALL(cuMemAdvise(address, 4, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
  CALL(cuMemPrefetchAsync(address, 4, CU_DEVICE_CPU, nullptr));
  CALL(cudaThreadSynchronize());
}

// Captures two launches with no edge between them, and then orders the second first.
template <auto CaptureInfo, auto Update, auto Edges, auto Add, auto Remove, auto Before, auto After,
          class Status>
void graph(int* digits) {
  cudaStream_t stream = nullptr;
  CALL(cudaStreamCreate(&stream));
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaGraphNode_t nodes[2] = {};
  for (int i = 0; i < 2; ++i) {
    append<<<1, 1, 0, stream>>>(digits, i + 1);
    Status status{};
    const cudaGraphNode_t* latest = nullptr;
    size_t count = 0;
    CALL(CaptureInfo(stream, &status, nullptr, nullptr, &latest, &count));
    EXPECT(status == 1 && count == 1);
    nodes[i] = *latest;
    if (i == 0) CALL(Update(stream, nullptr, 0, cudaStreamSetCaptureDependencies));
  }
  CALL(Update(stream, &nodes[0], 1, cudaStreamAddCaptureDependencies));
  cudaGraph_t captured = nullptr;
  CALL(cudaStreamEndCapture(stream, &captured));

  size_t count = 9;
  CALL(Add(captured, &nodes[0], &nodes[1], 1));
  CALL(Remove(captured, &nodes[0], &nodes[1], 1));
  CALL(Edges(captured, nullptr, nullptr, &count));
  EXPECT(count == 0);
  CALL(Add(captured, &nodes[1], &nodes[0], 1));
  cudaGraphNode_t other = nullptr;
  CALL(Before(nodes[0], &other, &(count = 1)));
  EXPECT(other == nodes[1]);
  CALL(After(nodes[1], &other, &count));
  EXPECT(other == nodes[0]);

  cudaGraphExec_t ready = nullptr;
  CALL(cudaGraphInstantiate(&ready, captured));
  *digits = 0;
  CALL(cudaGraphLaunch(ready, stream));
  CALL(cudaStreamSynchronize(stream));
  EXPECT(*digits == 21);
}

void driver() {
  void* found = nullptr;
  CALL(cudaGetDriverEntryPoint("cuMemAdvise", &found, cudaEnableDefault));
  EXPECT(found == reinterpret_cast<void*>(cuMemAdvise_v2));
  CUuuid uuid{};
  CALL(cuDeviceGetUuid(&uuid, 0));
  CUcontext context = nullptr;
  CALL(cuCtxCreate_v3(&context, nullptr, 0, 0, 0));
  CALL(cuCtxDestroy(context));
}

}  // namespace

int main(int count, char** /*arguments*/) {
  if (count > 1) return cudaLaunchCooperativeKernelMultiDevice(nullptr, 0) == cudaSuccess ? 1 : 0;
  properties();
  int* digits = nullptr;
  CALL(cudaMallocManaged(&digits, sizeof *digits));
  managed_memory(digits);
  graph<cudaStreamGetCaptureInfo, cudaStreamUpdateCaptureDependencies, cudaGraphGetEdges,
        cudaGraphAddDependencies, cudaGraphRemoveDependencies, cudaGraphNodeGetDependencies,
        cudaGraphNodeGetDependentNodes, cudaStreamCaptureStatus>(digits);
  graph<cuStreamGetCaptureInfo, cuStreamUpdateCaptureDependencies, cuGraphGetEdges,
        cuGraphAddDependencies, cuGraphRemoveDependencies, cuGraphNodeGetDependencies,
        cuGraphNodeGetDependentNodes, CUstreamCaptureStatus>(digits);
  driver();
}
