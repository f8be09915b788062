// Describes a matrix, or a batch of them, to the copy engine.
#pragma once

#include <cuda.h>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// True if the tensor is not empty, each row starts at a multiple of 16 bytes, and coordinates fit
// the engine's 32 bits.
bool suits_tensor_map(const TensorView& tensor);

// Its boxes are `box_rows` by 128 bytes, laid out in shared memory as layouts::swizzled(..., 128).
// f32 elements are rounded to TF32, to nearest even, as they are loaded.
CUtensorMap make_tensor_map(const TensorView& tensor, int box_rows);

}  // namespace tilecheck::kernels
