// From a tensor's run-time type to a kernel's template arguments.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// Calls a lambda of the form [&]<class T>() {...}, for f16 or bf16.
template <class Call>
void with_16_bit_type(DType dtype, Call call) {
  if (dtype == DType::f16) return call.template operator()<__half>();
  call.template operator()<__nv_bfloat16>();
}

// Likewise, for f32 too.
template <class Call>
void with_float_type(DType dtype, Call call) {
  if (dtype == DType::f32) return call.template operator()<float>();
  with_16_bit_type(dtype, call);
}

// Calls [&]<class T, int Width>() {...}. Width is the elements in 16 bytes if `aligned`, or else 1.
template <class Call>
void with_pack_type(DType dtype, bool aligned, Call call) {
  with_float_type(dtype, [&]<class T>() {
    if (aligned) return call.template operator()<T, widest_access_bytes / sizeof(T)>();
    call.template operator()<T, 1>();
  });
}

}  // namespace tilecheck::kernels
