// Usage: gallery faulty|correct CASE...
// Runs the faulty kernels of these cases, or their correct ones, and prints for each whether its
// output was right. The cases are one translation unit, which keeps the build short.
#include <tilecheck/control.h>

#include <algorithm>
#include <cstdio>

#include "tests/gallery/cases/block_races.cuh"
#include "tests/gallery/cases/bounds.cuh"
#include "tests/gallery/cases/copy_hazards.cuh"
#include "tests/gallery/cases/divergence.cuh"
#include "tests/gallery/cases/grid_races.cuh"
#include "tests/gallery/cases/hangs.cuh"
#include "tests/gallery/cases/launches.cuh"
#include "tests/gallery/cases/lucky_orders.cuh"
#include "tests/gallery/cases/named_tensors.cuh"
#include "tests/gallery/cases/pointers.cuh"
#include "tests/gallery/cases/quiet_async.cuh"
#include "tests/gallery/cases/quiet_idioms.cuh"
#include "tests/gallery/cases/quiet_values.cuh"
#include "tests/gallery/cases/quiet_waits.cuh"
#include "tests/gallery/cases/stream_races.cuh"
#include "tests/gallery/cases/undefined_values.cuh"
#include "tests/gallery/cases/wgmma_hazards.cuh"

namespace gallery = tilecheck::gallery;

int main(int count, char** arguments) {
  const std::string_view side = count > 1 ? arguments[1] : "";
  if (side != "faulty" && side != "correct") {
    std::fputs("usage: gallery faulty|correct CASE...\n", stderr);
    return 2;
  }
  const bool on_a_gpu = !tilecheck::control::is_simulated();
  cudaMemcpyToSymbol(gallery::on_a_gpu, &on_a_gpu, sizeof on_a_gpu);

  for (const std::string_view name : std::vector(arguments + 2, arguments + count)) {
    const auto chosen = std::ranges::find(gallery::cases(), name, &gallery::Case::name);
    const bool exists = chosen != gallery::cases().end();
    const auto run = !exists ? nullptr : side == "faulty" ? chosen->faulty : chosen->correct;
    const int length = static_cast<int>(name.size());
    if (run == nullptr) {
      std::fprintf(stderr, "gallery: no such case: %.*s\n", length, name.data());
      return 2;
    }
    const bool right = run();
    const bool crashed = cudaDeviceSynchronize() != cudaSuccess;
    std::printf("%.*s %s\n", length, name.data(), crashed ? "crash" : right ? "right" : "wrong");
  }
}
