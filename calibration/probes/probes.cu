// The program that `tilecheck calibrate` runs, on a GPU and on the simulator.
//
// Usage: probes FILE [events]
// It writes to FILE what the device says of itself, as "device KEY VALUE", and then a line for each
// launch. With `events` it also times them, for a GPU whose counters Nsight Compute may not read.
#include <cstdio>
#include <cstdlib>

#include "memory.cuh"
#include "mixed.cuh"
#include "sm.cuh"
#include "tensor.cuh"

namespace {

std::FILE* output = nullptr;

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", what, cudaGetErrorString(status));
  std::exit(1);
}

class Stopwatch {
 public:
  Stopwatch() {
    check(cudaMalloc(&filler_, filler_bytes), "memory to empty L2 with");
    cudaEventCreate(&start_);
    cudaEventCreate(&stop_);
  }

  // Reading the filler empties L2, and keeps the GPU busy until the next launch is queued.
  void start() {
    stream_in<<<filler_bytes / 16 / 256, 256>>>(filler_, 1);
    cudaEventRecord(start_);
  }

  float stop_in_nanoseconds() {
    float milliseconds = 0;
    cudaEventRecord(stop_);
    cudaEventSynchronize(stop_);
    cudaEventElapsedTime(&milliseconds, start_, stop_);
    return milliseconds * 1e6F;
  }

 private:
  static constexpr unsigned filler_bytes = 1024 * mib;

  float4* filler_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

Stopwatch* stopwatch = nullptr;

void describe(const char* key, unsigned long long value) {
  std::fprintf(output, "device %s %llu\n", key, value);
}

unsigned attribute(cudaDeviceAttr which) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

void describe(const cudaDeviceProp& device) {
  std::fprintf(output, "device name %s\n", device.name);
  describe("sm_count", device.multiProcessorCount);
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
}

}  // namespace

void end_probe(const char* key, const std::string& text) {
  check(cudaGetLastError(), text.c_str());
  const float nanoseconds = stopwatch != nullptr ? stopwatch->stop_in_nanoseconds() : 0;
  check(cudaDeviceSynchronize(), text.c_str());
  std::fprintf(output, "probe %.0f - - %s: %s\n", nanoseconds, key, text.c_str());
  if (stopwatch != nullptr) stopwatch->start();
}

int main(int argc, char** argv) {
  output = argc > 1 ? std::fopen(argv[1], "w") : stdout;
  if (output == nullptr) return 1;
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0), "the probes found no GPU");
  describe(device);
  Areas areas{.sms = static_cast<unsigned>(device.multiProcessorCount)};
  check(cudaMalloc(&areas.start, 2 * Areas::bytes), "memory for the probes");
  check(cudaMemset(areas.start, 0, 2 * Areas::bytes), "memory for the probes");
  if (argc > 2) (stopwatch = new Stopwatch)->start();

  probe_launches(areas);
  probe_pipes();
  probe_shared_memory();
  probe_latencies(areas);
  probe_caches(areas);
  probe_dram(areas);
  probe_policies(areas);
  probe_tensor_cores(areas);
  probe_copies(areas);
  probe_mixtures(areas);
  return std::fclose(output) == 0 ? 0 : 1;
}
