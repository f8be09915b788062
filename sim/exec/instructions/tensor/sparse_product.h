// Products with a sparse A: the layout and rules of its metadata.
#pragma once

#include "sim/exec/instructions/tensor/host_tiles.h"
#include "sim/exec/instructions/tensor/warp_product.h"

namespace tilecheck::exec::tensor {

// The tile's B has product.b_words() for each column. Invalid metadata is reported.
void multiply_sparse(const Step& step, const WarpProduct& product, const std::uint32_t* metadata,
                     const numerics::Tile& tile, TileFunction multiply_dense);

// For an A whose rows have `words` in registers, and the selector in operand `selector`.
Sparsity decode_sparsity(Decoder& decoder, numerics::Factor a, unsigned words,
                         std::size_t selector);

}  // namespace tilecheck::exec::tensor
