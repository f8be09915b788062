// Thrust's algorithms, from the CUDA toolkit.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

constexpr int items = 20011;

template <class T>
T* end(const Array<T>& array) {
  return array.get() + array.size();
}

// Keys that ascend in runs of uneven length.
Array<int> runs() {
  int key = 0;
  return generated<int>(items,
                        [&](std::size_t) { return key += case_random().below(40) == 0 ? 1 : 0; });
}

struct ByMagnitude {
  __device__ bool operator()(double a, double b) const { return fabs(a) < fabs(b); }
};

void merge_sort() {
  const auto keys = random_reals<double>(items);
  thrust::stable_sort(thrust::device, keys.get(), end(keys), ByMagnitude{});
  report("keys", keys);
}

void reduce_by_key() {
  const auto keys = runs();
  const auto values = random_bits(items);
  const Array<int> distinct(items);
  const Array<unsigned> sums(items);
  thrust::reduce_by_key(thrust::device, keys.get(), end(keys), values.get(), distinct.get(),
                        sums.get());
  report("keys", distinct);
  report("sums", sums);
}

void scan_by_key() {
  const auto keys = runs();
  const auto values = random_bits<unsigned long long>(items);
  thrust::inclusive_scan_by_key(thrust::device, keys.get(), end(keys), values.get(), values.get());
  report("values", values);
}

struct IsNegative {
  __device__ bool operator()(float x) const { return x < 0; }
};

void partition() {
  const auto values = random_reals(items);
  thrust::stable_partition(thrust::device, values.get(), end(values), IsNegative{});
  report("values", values);
}

void transform() {
  const auto x = random_reals(items);
  const auto y = random_reals(items);
  thrust::transform(thrust::device, x.get(), end(x), y.get(), y.get(), cuda::std::divides<float>{});
  report("quotients", y);
}

void inner_product() {
  const auto x = random_reals<double>(items);
  const auto y = random_reals<double>(items);
  const double product = thrust::inner_product(thrust::device, x.get(), end(x), y.get(), 0.5);
  report("product", Array<double>(std::vector{product}));
}

void lower_bound() {
  const auto keys = runs();
  const auto wanted = random_below(1000, 520);
  const Array<int> places(wanted.size());
  thrust::lower_bound(thrust::device, keys.get(), end(keys), wanted.get(), end(wanted),
                      places.get());
  report("places", places);
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"merge_sort", merge_sort},
                       {"reduce_by_key", reduce_by_key},
                       {"scan_by_key", scan_by_key},
                       {"partition", partition},
                       {"transform", transform},
                       {"inner_product", inner_product},
                       {"lower_bound", lower_bound},
                   });
}
