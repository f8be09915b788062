// Arithmetic that has an instruction, but no function in CUDA C++.
#pragma once

namespace tilecheck::kernels::ptx {

// e^x, to about 2 + |x| units in the last place. A subnormal result becomes zero.
__device__ inline float fast_exp(float x) {
  constexpr float log2_of_e = 1.44269504F;
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * log2_of_e));
  return power;
}

// 1 / x, to one unit in the last place, if neither is subnormal.
__device__ inline float fast_reciprocal(float x) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
  return reciprocal;
}

// Unlike fmaxf, it gives NaN if either operand is NaN.
__device__ inline float maximum(float a, float b) {
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
  return larger;
}

// To nearest even.
__device__ inline float round_to_tf32(float x) {
  unsigned bits;
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return __uint_as_float(bits);
}

}  // namespace tilecheck::kernels::ptx
