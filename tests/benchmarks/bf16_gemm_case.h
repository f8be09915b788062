// Sets a bf16 GEMM on tensor cores beside the plain fp32 loop of the same size.
#pragma once

#include <cstdint>
#include <functional>

namespace tilecheck::benchmarks::bf16_gemm {

constexpr int size = 1024;

using Launch = std::function<void(float* c, const std::uint16_t* a, const std::uint16_t* b)>;

// The kernel must add its terms in order, 16 at a time. Returns an exit status.
int measure_launch(const Launch& launch, double target);

}  // namespace tilecheck::benchmarks::bf16_gemm
