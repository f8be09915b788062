// The decode functions that the table of matrix instructions names.
#pragma once

#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec::tensor {

void decode_ldmatrix(Decoder& decoder);
void decode_stmatrix(Decoder& decoder);
void decode_movmatrix(Decoder& decoder);

void decode_mma(Decoder& decoder);
void decode_sparse_mma(Decoder& decoder);
void decode_ordered_sparse_mma(Decoder& decoder);

void decode_wmma_load(Decoder& decoder);
void decode_wmma_store(Decoder& decoder);
void decode_wmma_mma(Decoder& decoder);

void decode_wgmma(Decoder& decoder);
void decode_wgmma_fence(Decoder& decoder);
void decode_wgmma_commit(Decoder& decoder);
void decode_wgmma_wait(Decoder& decoder);

}  // namespace tilecheck::exec::tensor
