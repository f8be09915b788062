// The program that `tilecheck calibrate` runs, on a GPU and on the simulator. It first prints what
// the device says of itself, as "device KEY VALUE".
#include "memory.cuh"
#include "mixed.cuh"
#include "sm.cuh"
#include "tensor.cuh"

namespace {

void describe(const char* key, unsigned long long value) {
  std::printf("device %s %llu\n", key, value);
}

unsigned attribute(cudaDeviceAttr which) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

}  // namespace

int main() {
  cudaDeviceProp device{};
  Areas areas;
  cudaError_t status = cudaGetDeviceProperties(&device, 0);
  if (status == cudaSuccess) status = cudaMalloc(&areas.start, 2 * Areas::bytes);
  if (status == cudaSuccess) status = cudaMemset(areas.start, 0, 2 * Areas::bytes);
  if (status != cudaSuccess) {
    std::fprintf(stderr, "the probes found no usable GPU: %s\n", cudaGetErrorString(status));
    return 1;
  }
  areas.sms = device.multiProcessorCount;
  std::printf("device name \"%s\"\n", device.name);
  describe("sm_count", areas.sms);
  describe("compute_major", device.major);
  describe("compute_minor", device.minor);
  describe("clock_khz", attribute(cudaDevAttrClockRate));
  describe("copy_engines", device.asyncEngineCount);
  describe("l2.bytes", device.l2CacheSize);
  describe("l2.max_persisting_bytes", device.persistingL2CacheMaxSize);
  describe("l2.max_policy_window_bytes", device.accessPolicyMaxWindowSize);
  describe("dram.bytes", device.totalGlobalMem);
  describe("dram.clock_khz", attribute(cudaDevAttrMemoryClockRate));
  describe("dram.bus_bits", device.memoryBusWidth);

  probe_launches(areas);
  probe_pipes();
  probe_shared_memory();
  probe_latencies(areas);
  probe_caches(areas);
  probe_dram(areas);
  probe_tensor_cores(areas);
  probe_copies(areas);
  probe_mixtures(areas);
}
