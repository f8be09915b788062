// The products of mma, from which wmma builds its own.
#pragma once

#include <vector>

#include "sim/exec/instructions/tensor/warp_product.h"

namespace tilecheck::exec::tensor {

// Registers in the order that mma takes them. A sparse product has `metadata`.
struct MmaOperands {
  std::vector<Value> d;
  std::vector<Value> a;
  std::vector<Value> b;
  std::vector<Value> c;
  std::optional<Value> metadata{};

  // C, A, B and the metadata.
  [[nodiscard]] std::vector<Value> reads() const;
};

// For 8 columns, and 8 or 16 rows.
void emit_mma(Decoder& decoder, const WarpProduct& product, MmaOperands operands);
// Takes the rounding modifier too.
void emit_f64_mma(Decoder& decoder, const Shape& shape, const MmaOperands& operands);
// mma.m8n8k4 on f16: four products, each by two groups of four lanes.
void emit_quad_pair_mma(Decoder& decoder, std::array<bool, 2> row_major, ptx::Type d, ptx::Type c);

}  // namespace tilecheck::exec::tensor
