#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/attention/attention.h"
#include "kernels/common/host_floats.h"

namespace tilecheck::kernels {

void attention_reference(const AttentionArguments& arguments) {
  const std::vector<double> q = read_all(arguments.q);
  const std::vector<double> k = read_all(arguments.k);
  const std::vector<double> v = read_all(arguments.v);
  const std::int64_t tokens = arguments.q.shape[1];
  const std::int64_t heads = arguments.q.shape[2];
  const std::int64_t kv_heads = arguments.k.shape[2];
  const std::int64_t size = arguments.q.shape[3];

  for (std::int64_t query = 0; query < std::ssize(q); query += size) {
    const std::int64_t kv_head = query / size % heads * kv_heads / heads;
    const std::int64_t token = query / size / heads;  // counted through all batches
    const auto start_of = [&](std::int64_t earlier) {
      return ((token - token % tokens + earlier) * kv_heads + kv_head) * size;
    };

    std::vector<double> weights(token % tokens + 1);
    for (std::int64_t t = 0; t < std::ssize(weights); ++t) {
      weights[t] =
          std::inner_product(&q[query], &q[query] + size, &k[start_of(t)], 0.0) / std::sqrt(size);
    }
    const double max = std::ranges::max(weights);
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - max);

    for (std::int64_t d = 0; d < size; ++d) {
      double sum = 0;
      for (std::int64_t t = 0; t < std::ssize(weights); ++t) sum += weights[t] * v[start_of(t) + d];
      write_float(arguments.out, query + d, sum / total);
    }
  }
}

}  // namespace tilecheck::kernels
