// CUB's device-wide algorithms, from the CUDA toolkit. Each input spans several tiles and ends
// inside one.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

constexpr int items = 50021;

// CUB is called twice: to ask how much temporary storage it needs, and to run.
template <class Algorithm>
void with_storage(Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  const Array<char> storage(bytes);
  check(algorithm(storage.get(), bytes));
  check(cudaDeviceSynchronize());
}

void reduce() {
  const auto in = random_reals(items);
  const Array<float> sum(1);
  with_storage([&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, in.get(), sum.get(), items);
  });
  report("sum", sum);
}

// Of integers: how a scan's blocks look back, and so how it rounds, differs from run to run.
void scan() {
  const auto in = random_bits(items);
  const Array<unsigned> out(items);
  with_storage([&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, in.get(), out.get(), items);
  });
  report("out", out);
}

void radix_sort(int count) {
  const auto keys = random_reals(count, 1e6F);
  const auto values = random_bits(count);
  const Array<float> sorted_keys(count);
  const Array<unsigned> sorted_values(count);
  with_storage([&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.get(), sorted_keys.get(),
                                           values.get(), sorted_values.get(), count);
  });
  report("keys", sorted_keys);
  report("values", sorted_values);
}

struct IsLarge {
  __device__ bool operator()(float x) const { return x > 0.3F; }
};

void select_if() {
  const auto in = random_reals(items);
  const Array<float> out(items);
  const Array<int> count(1);
  with_storage([&](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::If(storage, bytes, in.get(), out.get(), count.get(), items,
                                 IsLarge{});
  });
  report("out", out);
  report("count", count);
}

void histogram() {
  constexpr int bin_count = 100;
  const auto in = random_reals(items);
  const Array<int> bins(bin_count);
  with_storage([&](void* storage, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(storage, bytes, in.get(), bins.get(), bin_count + 1,
                                               -0.9F, 0.8F, items);
  });
  report("bins", bins);
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"reduce", reduce},
                       {"scan", scan},
                       {"radix_sort", [] { radix_sort(items); }},
                       {"radix_sort_one_tile", [] { radix_sort(1234); }},
                       {"select_if", select_if},
                       {"histogram", histogram},
                   });
}
