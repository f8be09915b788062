// Prints what a device profile must reproduce: properties and occupancy.
#include <cstdio>
#include <initializer_list>

namespace {

// Keeps many values alive, so that it uses all the registers that it may.
template <int Registers>
__global__ __maxnreg__(Registers) void hungry(float* data) {
  constexpr int count = Registers - 8;
  float values[count];
#pragma unroll
  for (int i = 0; i < count; ++i) values[i] = data[i * blockDim.x + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < count; ++i) data[i * blockDim.x + threadIdx.x] = values[count - 1 - i];
}

using Kernel = void (*)(float*);

void print_properties(const cudaDeviceProp& device) {
  std::printf("name %s\n", device.name);
#define PRINT(field) std::printf(#field " %lld\n", static_cast<long long>(device.field))
  PRINT(major);
  PRINT(minor);
  PRINT(multiProcessorCount);
  PRINT(asyncEngineCount);
  PRINT(totalGlobalMem);
  PRINT(totalConstMem);
  PRINT(memoryBusWidth);
  PRINT(l2CacheSize);
  PRINT(persistingL2CacheMaxSize);
  PRINT(accessPolicyMaxWindowSize);
  PRINT(sharedMemPerBlock);
  PRINT(sharedMemPerBlockOptin);
  PRINT(sharedMemPerMultiprocessor);
  PRINT(reservedSharedMemPerBlock);
  PRINT(regsPerBlock);
  PRINT(regsPerMultiprocessor);
  PRINT(maxThreadsPerBlock);
  PRINT(maxThreadsPerMultiProcessor);
  PRINT(maxBlocksPerMultiProcessor);
  for (int axis = 0; axis < 3; ++axis) {
    PRINT(maxThreadsDim[axis]);
    PRINT(maxGridSize[axis]);
  }
#undef PRINT
  for (const cudaDeviceAttr clock : {cudaDevAttrClockRate, cudaDevAttrMemoryClockRate}) {
    int khz = 0;
    cudaDeviceGetAttribute(&khz, clock, 0);
    std::printf("clock %d\n", khz);
  }
}

void print_blocks_per_sm(Kernel kernel) {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, kernel);
  for (const int shared : {0, 6272, 6273, 49152, 115712, 115713, 232448}) {
    std::printf("blocks with %d registers, %d shared:", attributes.numRegs, shared);
    for (const int threads : {1, 32, 33, 96, 128, 160, 256, 288, 384, 416, 640, 800, 1024}) {
      int blocks = -1;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
      std::printf(" %d", blocks);
    }
    std::printf("\n");
  }
}

void print_resident_clusters(Kernel kernel, unsigned threads, unsigned shared) {
  std::printf("clusters with %u threads, %u shared:", threads, shared);
  for (unsigned blocks = 1; blocks <= 16; ++blocks) {
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t config{blocks * 1024, threads, shared, nullptr, &cluster, 1};
    int clusters = -1;
    cudaOccupancyMaxActiveClusters(&clusters, kernel, &config);
    std::printf(" %d", clusters);
  }
  std::printf("\n");
}

}  // namespace

int main() {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) return 1;
  print_properties(device);
  for (const Kernel kernel : {hungry<24>, hungry<40>, hungry<72>, hungry<168>}) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(device.sharedMemPerBlockOptin));
    print_blocks_per_sm(kernel);
  }
  cudaFuncSetAttribute(hungry<24>, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  for (const unsigned shared : {200000, 100000, 70000, 0}) {
    print_resident_clusters(hungry<24>, 128, shared);
  }
  print_resident_clusters(hungry<24>, 512, 0);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
