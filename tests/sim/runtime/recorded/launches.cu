// Launches, valid and not; function attributes; occupancy; streams and events.
#include <cooperative_groups.h>

#include <thread>

#include "tests/sim/runtime/recorded/show.h"

__global__ void add(int* total, char small, double wide) {
  atomicAdd(total, small + static_cast<int>(wide));
}
__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2, 1, 1) paired() {}

__global__ void with_shared(int* out) {
  __shared__ int tile[1000];
  tile[threadIdx.x] = static_cast<int>(threadIdx.x);
  __syncthreads();
  *out = tile[*out];
}

// Keeps enough values live to need over 64 registers.
__global__ void hungry(float* values) {
  float kept[96];
#pragma unroll
  for (int i = 0; i < 96; ++i) kept[i] = static_cast<volatile float*>(values)[i];
#pragma unroll
  for (int i = 0; i < 96; ++i) static_cast<volatile float*>(values)[i] = kept[95 - i];
}

__global__ void last_after_grid_sync(int* total) {
  if (threadIdx.x == 0) atomicAdd(total, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x + threadIdx.x == 0) *total *= 10;
}

__global__ void add_cluster_size(int* total) {
  cudaGridDependencySynchronize();
  atomicAdd(total, static_cast<int>(cooperative_groups::this_cluster().num_blocks()));
}

namespace {

int* total = nullptr;

int take_total() {
  int value = 0;
  cudaMemcpy(&value, total, sizeof value, cudaMemcpyDeviceToHost);
  cudaMemset(total, 0, sizeof value);
  return value;
}

template <class... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared,
                   Parameters... arguments) {
  cudaGetLastError();
  kernel<<<grid, block, shared>>>(arguments...);
  return cudaGetLastError();
}

struct Clustered {
  Clustered(unsigned grid, unsigned cluster, unsigned threads = 1, std::size_t shared = 0)
      : config{grid, threads, shared, nullptr, &attribute, 1} {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster, 1, 1};
  }
  const cudaLaunchConfig_t* get() const { return &config; }

  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t config;
};

void shapes() {
  SHOW(launch(add, dim3(2, 3, 4), dim3(5, 2, 2), 0, total, '\1', 2.0));
  SHOW_VALUE(take_total());
  SHOW(launch(nothing, 0, 32, 0));
  SHOW(launch(nothing, 1, 0, 0));
  SHOW(launch(nothing, 1, 1025, 0));
  SHOW(launch(nothing, 1, dim3(32, 32, 2), 0));
  SHOW(launch(nothing, 1, dim3(1, 1, 65), 0));
  SHOW(launch(nothing, dim3(1, 65536), 1, 0));
  SHOW(launch(bounded, 1, 129, 0));
  SHOW(launch(hungry, 1, 1024, 0, static_cast<float*>(nullptr)));
  SHOW(launch(nothing, 1, 1, 48 << 10));
  SHOW(launch(nothing, 1, 1, (48 << 10) + 1));
  SHOW(launch(nothing, 1, 1, std::size_t{1} << 33));
  SHOW(launch(with_shared, 1, 1, 48 << 10, total));
  SHOW(cudaLaunchKernel(&total, 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(add, 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(nothing, 0, 1, nullptr, 0, nullptr));
  SHOW(cudaDeviceSynchronize());
}

template <class Kernel>
void show_attributes(const char* name, Kernel kernel) {
  cudaFuncAttributes found{};
  const int status = cudaFuncGetAttributes(&found, kernel);
  std::printf(
      "%s -> %d, shared %zu, local %zu, threads %d, registers %d, versions %d %d, dynamic %d, "
      "carve-out %d, cluster %d %d %d %d\n",
      name, status, found.sharedSizeBytes, found.localSizeBytes, found.maxThreadsPerBlock,
      found.numRegs, found.ptxVersion, found.binaryVersion, found.maxDynamicSharedSizeBytes,
      found.preferredShmemCarveout, found.clusterDimMustBeSet, found.requiredClusterWidth,
      found.requiredClusterHeight, found.nonPortableClusterSizeAllowed);
}

void function_attributes() {
  show_attributes("bounded", bounded);
  show_attributes("paired", paired);
  show_attributes("with_shared", with_shared);
  show_attributes("hungry", hungry);
  show_attributes("not a kernel", &total);
  constexpr auto dynamic = cudaFuncAttributeMaxDynamicSharedMemorySize;
  SHOW(cudaFuncSetAttribute(with_shared, dynamic, 232448));
  SHOW(cudaFuncSetAttribute(with_shared, dynamic, -1));
  SHOW(cudaFuncSetAttribute(with_shared, dynamic, 228448));
  SHOW(launch(with_shared, 1, 1, 228448, total));
  SHOW(launch(with_shared, 1, 1, 228449, total));
  SHOW(cudaFuncSetAttribute(bounded, dynamic, 100));
  SHOW(launch(bounded, 1, 1, 101));
  SHOW(cudaFuncSetAttribute(hungry, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
  SHOW(cudaFuncSetCacheConfig(bounded, cudaFuncCachePreferShared));
  show_attributes("bounded", bounded);

  const char* name = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  SHOW(cudaFuncGetName(&name, add));
  std::puts(name);
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<const void*>(add), 2, &offset, &bytes));
  SHOW_VALUE(offset * 100 + bytes);
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<const void*>(add), 3, &offset, &bytes));
}

template <class Kernel>
void show_occupancy(const char* name, Kernel kernel) {
  std::vector<int> blocks;
  for (const int threads : {1, 96, 256, 640, 1024, 1025}) {
    for (const std::size_t shared : {0, 10000, 45000, 100000}) {
      int count = -1;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, threads, shared);
      blocks.push_back(count);
    }
  }
  show_values(name, blocks);
  int grid = 0;
  int block = 0;
  std::size_t shared = 0;
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, kernel);
  const int status = cudaOccupancyAvailableDynamicSMemPerBlock(&shared, kernel, 5, 128);
  std::printf("best %d x %d; for five blocks -> %d, %zu\n", grid, block, status, shared);
}

void occupancy() {
  show_occupancy("nothing", nothing);
  show_occupancy("with_shared", with_shared);
  show_occupancy("hungry", hungry);
  show_occupancy("bounded", bounded);
  int count = 0;
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, nothing, 0, 0));
  // Larger clusters depend on which SMs this chip has lost.
  SHOW(cudaOccupancyMaxActiveClusters(&count, with_shared, Clustered(2, 2, 128, 200000).get()));
  SHOW_VALUE(count);
  SHOW(cudaOccupancyMaxActiveClusters(&count, nothing, Clustered(16, 16).get()));
  const cudaLaunchConfig_t plain{64, 128, 0, nullptr, nullptr, 0};
  SHOW(cudaOccupancyMaxActiveClusters(&count, nothing, &plain));
  SHOW(cudaOccupancyMaxPotentialClusterSize(&count, nothing, &plain));
  SHOW_VALUE(count);
}

void clusters() {
  SHOW(cudaLaunchKernelEx(Clustered(8, 4).get(), add_cluster_size, total));
  SHOW_VALUE(take_total());
  SHOW(cudaLaunchKernelEx(Clustered(6, 4).get(), add_cluster_size, total));
  SHOW(cudaLaunchKernelEx(Clustered(4, 0).get(), nothing));
  SHOW(cudaLaunchKernelEx(Clustered(16, 16).get(), add_cluster_size, total));
  SHOW(cudaFuncSetAttribute(add_cluster_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(cudaLaunchKernelEx(Clustered(16, 16).get(), add_cluster_size, total));
  SHOW(cudaLaunchKernelEx(Clustered(32, 32).get(), add_cluster_size, total));
  SHOW_VALUE(take_total());
  SHOW(launch(paired, 4, 1, 0));
  SHOW(launch(paired, 3, 1, 0));
  SHOW(cudaLaunchKernelEx(Clustered(4, 2).get(), paired));
  SHOW(cudaLaunchKernelEx(Clustered(4, 4).get(), paired));

  Clustered dependent(3, 1);
  dependent.attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.attribute.val.programmaticStreamSerializationAllowed = 1;
  add<<<1, 1>>>(total, 0, 50);
  SHOW(cudaLaunchKernelEx(dependent.get(), add_cluster_size, total));
  SHOW_VALUE(take_total());
}

void cooperative() {
  void* arguments[] = {&total};
  SHOW(cudaLaunchCooperativeKernel(last_after_grid_sync, 20, 64, arguments));
  SHOW_VALUE(take_total());
  SHOW(cudaLaunchCooperativeKernel(last_after_grid_sync, 265, 1024, arguments));
}

void streams() {
  cudaStream_t stream = nullptr;
  unsigned flags = 9;
  int priority = 9;
  SHOW(cudaStreamCreateWithFlags(&stream, 2));
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  SHOW(cudaStreamGetFlags(stream, &flags));
  SHOW(cudaStreamGetPriority(stream, &priority));
  SHOW_VALUE(flags);
  SHOW_VALUE(priority);
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));

  unsigned long long mine = 0;
  unsigned long long theirs = 0;
  SHOW(cudaStreamGetId(cudaStreamPerThread, &mine));
  std::thread([&] { SHOW(cudaStreamGetId(cudaStreamPerThread, &theirs)); }).join();
  SHOW_VALUE(mine != theirs);

  static std::vector<int> order;
  const auto host_function = [](void* /*data*/) {
    order.push_back(1);
    order.push_back(cudaDeviceSynchronize());
  };
  const auto callback = [](cudaStream_t /*stream*/, cudaError_t status, void* /*data*/) {
    order.push_back(2 + status);
  };
  SHOW(cudaLaunchHostFunc(stream, host_function, nullptr));
  SHOW(cudaStreamAddCallback(stream, callback, nullptr, 0));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamQuery(stream));
  show_values("order", order);
  SHOW(cudaStreamDestroy(stream));
}

void events() {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEvent_t untimed = nullptr;
  float milliseconds = -1;
  SHOW(cudaEventCreateWithFlags(&start, 0x80));
  SHOW(cudaEventCreateWithFlags(&start, cudaEventInterprocess));
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  SHOW(cudaEventQuery(start));
  SHOW(cudaStreamWaitEvent(nullptr, start));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  SHOW(cudaEventRecord(start));
  nothing<<<1, 1>>>();
  SHOW(cudaEventRecord(untimed));
  SHOW(cudaEventRecord(stop));
  SHOW(cudaEventSynchronize(stop));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  SHOW_VALUE(milliseconds > 0);
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(start));
}

}  // namespace

int main() {
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  shapes();
  function_attributes();
  occupancy();
  clusters();
  cooperative();
  streams();
  events();
  return finish();
}
