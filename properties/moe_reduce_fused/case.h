// The inputs that moe_reduce_fused's properties draw, small enough to print and to shrink.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <ostream>
#include <vector>

#include "kernels/common/tensor_view.h"

namespace tilecheck::properties {

// The tensors' values follow from the seed.
struct MoeCase {
  std::int64_t rows = 1;
  std::int64_t hidden = 1;
  std::int64_t topk = 1;
  std::vector<std::vector<std::int32_t>> positions{};  // [tokens][topk]
  kernels::DType input = kernels::DType::bf16;
  bool weighted = false;
  bool with_x_sf = false;
  bool fp8_output = false;
  bool with_sf = false;         // only counts with fp8_output
  bool extreme_values = false;  // any bits: subnormals, infinities and NaNs too
  bool misaligned_x = false;    // starts one element past a 16-byte boundary
  bool misaligned_out = false;
  std::uint32_t seed = 0;

  [[nodiscard]] std::int64_t tokens() const { return std::ssize(positions); }
  bool operator==(const MoeCase&) const = default;
};

std::ostream& operator<<(std::ostream& stream, const MoeCase& c);

// Inclusive.
struct Range {
  int min;
  int max;
};

struct MoeLimits {
  Range tokens{1, 6};
  Range topk{1, 9};
  Range rows{1, 24};
  Range padding_percent{0, 30};
  Range padding{-1, -1};  // what a padded slot holds
};

// A failing case shrinks toward the smallest of all, whatever the limits.
rc::Gen<MoeCase> moe_cases(const MoeLimits& limits = {});

}  // namespace tilecheck::properties
