// A streaming triad over 16 Mi floats, one to a thread.
#include "tests/benchmarks/harness.h"
#include "tests/benchmarks/native.h"

__global__ void triad(float* a, const float* b, const float* c, float scale, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) a[i] = b[i] + scale * c[i];
}

int main() {
  using namespace tilecheck::benchmarks;
  constexpr int threads = 256;
  const int count = scaled(1 << 16) * threads;
  constexpr float scale = 3.0F;
  Array a{std::vector<float>(count)};
  Array b{random_floats(count, 1)};
  Array c{random_floats(count, 2)};

  return measure({
      .launch =
          [&] {
            triad<<<count / threads, threads>>>(a.device(), b.device(), c.device(), scale, count);
          },
      .native = [&] { native::triad(a.host(), b.host(), c.host(), scale, count); },
      .results_agree = [&] { return a.copies_agree(); },
      .bytes_touched = a.bytes() + b.bytes() + c.bytes(),
  });
}
