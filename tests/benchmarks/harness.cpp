#include "tests/benchmarks/harness.h"

#include <cuda_runtime_api.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "kernels/common/checks.h"
#include "tests/support/digest.h"

namespace tilecheck::benchmarks {
namespace {

constexpr int repeats = 5;

struct BestSeconds {
  double wall = INFINITY;
  double processor = INFINITY;  // of all threads; other work on the machine disturbs it less

  void time(const std::function<void()>& work) {
    const auto wall_start = std::chrono::steady_clock::now();
    const std::clock_t processor_start = std::clock();
    work();
    const auto ticks = static_cast<double>(std::clock() - processor_start);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - wall_start;
    processor = std::min(processor, ticks / CLOCKS_PER_SEC);
    wall = std::min(wall, elapsed.count());
  }
};

std::size_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace

int scaled(int size) { return std::getenv("TENTH") != nullptr ? size / 10 : size; }

std::vector<float> random_floats(std::size_t count, std::uint64_t seed) {
  testing::Random random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = random.unit();
  return values;
}

std::vector<std::uint16_t> random_bf16s(std::size_t count, std::uint64_t seed) {
  testing::Random random(seed);
  std::vector<std::uint16_t> values(count);
  for (std::uint16_t& value : values) value = std::bit_cast<std::uint32_t>(random.unit()) >> 16;
  return values;
}

int measure(const Case& benchmark) {
  BestSeconds simulated;
  BestSeconds native;
  for (int i = 0; i < repeats; ++i) {
    simulated.time([&] {
      benchmark.launch();
      kernels::check_cuda(cudaDeviceSynchronize(), "running the kernel");
    });
    native.time(benchmark.native);
  }
  // Read before the comparison makes one more copy of the output.
  const std::size_t peak_bytes = peak_resident_bytes() - benchmark.bytes_touched;
  if (!benchmark.results_agree()) {
    std::fputs("The kernel and the plain C++ disagree\n", stderr);
    return 1;
  }
  std::printf(R"({"native_seconds": %g, "processor_seconds": %g, "wall_seconds": %g, )"
              R"("bytes_touched": %zu, "peak_bytes": %zu, "target": %g, "counts_in_mean": %s})"
              "\n",
              native.processor, simulated.processor, simulated.wall, benchmark.bytes_touched,
              peak_bytes, benchmark.target, benchmark.counts_in_mean ? "true" : "false");
  return 0;
}

}  // namespace tilecheck::benchmarks
