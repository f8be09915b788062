// Suites for kernels with ragged rows, scattered writes, atomics, and results of unknown length.
// Run them with: tilecheck run irregular_kernels.cu
#include <tilecheck/properties.h>

#include <cstdint>
#include <vector>

namespace {

using namespace tilecheck::properties;

// A warp for each row of a CSR matrix.
__global__ void spmv(const int* offsets, const int* columns, const float* values, const float* x,
                     float* y) {
  float sum = 0;
  for (int i = offsets[blockIdx.x] + threadIdx.x; i < offsets[blockIdx.x + 1]; i += 32) {
    sum += values[i] * x[columns[i]];
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

void describe_spmv(Case& c) {
  const Size rows = c.batch("rows", {.max = 6});
  const Size width = c.size("width", {.min = 1, .max = 50});
  const Ragged csr = c.ragged("offsets", rows, {.max = 70, .tile = 32});
  const Tensor columns = c.routing("columns", {csr.total}, width, {.sentinels = {}});
  const Tensor values = c.input("values", Type::f32, {csr.total});
  const Tensor x = c.input("x", Type::f32, {width}, {.gathered_by = columns});
  const Tensor y = c.output("y", Type::f32, {rows}, {.tolerance = {.atol = 1e-3}});
  c.launch = [=] {
    if (rows == 0) return;
    spmv<<<dim3(rows), 32>>>(csr.offsets.data<int>(), columns.data<int>(), values.data<float>(),
                             x.data<float>(), y.data<float>());
  };
  c.reference = [=] {
    for (int row = 0; row < rows; ++row) {
      double sum = 0;
      for (int i = csr.offsets(row); i < csr.offsets(row + 1); ++i)
        sum += values(i) * x(columns(i));
      y.set({row}, sum);
    }
  };
}
TILECHECK_BATTERY(Spmv, describe_spmv);

// Stores each token's row in its slot of a cache, or nowhere if the slot is -1.
__global__ void fill_cache(const int* slots, const std::uint16_t* rows, std::uint16_t* cache,
                           int width) {
  const std::int64_t slot = slots[blockIdx.x];
  for (int j = threadIdx.x; j < width && slot >= 0; j += blockDim.x) {
    cache[slot * width + j] = rows[blockIdx.x * width + j];
  }
}

void describe_fill_cache(Case& c) {
  const Size tokens = c.batch("tokens", {.max = 9});
  const Size width = c.size("width", {.max = 100, .tile = 64});
  const Size pages = c.sparse_rows("pages", {.max = 20}, width);
  const Tensor slots = c.routing("slots", {tokens}, pages, {.repeats = Repeats::never});
  const Tensor rows = c.input("rows", Type::u16, {tokens, width}, {.values = {0, 65535}});
  const Tensor cache = c.output("cache", Type::u16, {pages, width}, {.gathered_by = slots});
  c.launch = [=] {
    if (tokens == 0) return;
    fill_cache<<<dim3(tokens), 64>>>(slots.data<int>(), rows.data<std::uint16_t>(),
                                     cache.data<std::uint16_t>(), width);
  };
  c.reference = [=] {
    for (int token = 0; token < tokens; ++token) {
      const std::int64_t slot = slots(token);
      for (int j = 0; j < width && slot >= 0; ++j) cache.set({slot, j}, rows(token, j));
    }
  };
}
TILECHECK_BATTERY(FillCache, describe_fill_cache);

// Appends the positive elements to `kept`, in any order.
__global__ void keep_positive(const float* x, int size, float* kept, unsigned* count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size && x[i] > 0) kept[atomicAdd(count, 1)] = x[i];
}

void describe_keep_positive(Case& c) {
  const Size size = c.size("size", {.max = 300, .tile = 128});
  const Tensor x = c.input("x", Type::f32, {size}, {.values = {.non_finite = true}});
  std::vector<double> positive;
  for (int i = 0; i < size; ++i) {
    if (x(i) > 0) positive.push_back(x(i));
  }
  // The inputs tell how much of the buffer is written; the rest of it is padding.
  const Size found = positive.size();
  const auto whole = [=] { return std::vector<std::int64_t>{0, found}; };
  const Tensor kept =
      c.output("kept", Type::f32, {found}, {.physical = {size}, .unordered_within = whole});
  const Tensor count = c.output("count", Type::u32, {1});
  c.launch = [=] {
    cudaMemsetAsync(count.data(), 0, sizeof(unsigned));
    keep_positive<<<size / 128 + 1, 128>>>(x.data<float>(), size, kept.data<float>(),
                                           count.data<unsigned>());
  };
  c.reference = [=] {
    count.set({0}, found);
    for (int i = 0; i < found; ++i) kept.set({i}, positive[i]);
  };
}
TILECHECK_BATTERY(KeepPositive, describe_keep_positive);

}  // namespace
