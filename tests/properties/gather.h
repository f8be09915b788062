// One operator, out[t, h] = sum over k of weights[t, k] * x[pos[t, k], h], with faults to switch
// on.
#pragma once

#include <cstdint>

namespace tilecheck::planted {

enum class Fault : std::uint8_t {
  none,
  forgets_the_sentinel,
  passes_the_tail,
  drops_the_tail,
  ignores_the_stride,
  indexes_in_32_bits,
  launches_an_empty_grid,
  lacks_a_barrier,
  trusts_the_workspace,
  sums_backwards_in_large_batches,
  sums_by_atomics,
  reads_row_zero_for_a_sentinel,
  multiplies_a_sentinel_by_zero,
  reads_twice,
  skips_duplicates,
  overwrites_its_input,
  hangs_on_the_third_token,
  stalls_on_the_third_token,
  traps_on_the_third_token,
};

inline constexpr int tile = 64;

struct Gather {
  const int* pos;
  const float* weights;
  float* x;
  std::int64_t x_stride;
  float* out;
  float* workspace;  // as large as out
  int tokens;
  int topk;
  int hidden;
  Fault fault;
};

void gather(const Gather& arguments);

}  // namespace tilecheck::planted
