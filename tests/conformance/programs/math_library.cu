// CUDA's math functions, which are built on the approximate instructions and on the multiplications
// that ptxas fuses. Also built with --use_fast_math.
#include <cmath>
#include <cstdint>

#include "tests/conformance/programs/harness.h"

namespace tilecheck::conformance {
namespace {

using std::uint32_t;

// Mostly ordinary magnitudes of either sign; one in eight is any float at all.
__device__ float input(uint32_t seed) {
  const uint32_t bits = mix(mix(seed));
  if (seed % 8 == 0) return __uint_as_float(bits);
  return __uint_as_float((bits & 0x87FFFFFF) + 0x3B000000);
}

// A NaN's payload depends on which operand ptxas happens to put first.
__device__ uint32_t word(double value) {
  return isnan(value) ? 0 : mix(__double2hiint(value)) + __double2loint(value);
}

// A name, and an expression of x and y, which have the type T.
#define FUNCTIONS(X)                   \
  X(quotient, x / y + x)               \
  X(constant_quotient, x / 768 + y)    \
  X(square_root, sqrt(x) * y + 1 / y)  \
  X(inverse_root, rsqrt(x* x + 1) * y) \
  X(cube_root, cbrt(x))                \
  X(hypotenuse, hypot(x, y))           \
  X(remainders, fmod(x, y))            \
  X(exponential, exp(x))               \
  X(exponential_less_one, expm1(x))    \
  X(logarithm, log(x))                 \
  X(logarithm_of_one_more, log1p(x))   \
  X(power, pow(x, y))                  \
  X(sine, sin(x))                      \
  X(tangent, tan(x))                   \
  X(arc_cosine, acos(x))               \
  X(arc_tangent, atan2(x, y))          \
  X(hyperbolic_tangent, tanh(x))       \
  X(hyperbolic_cosine, cosh(x))        \
  X(error_function, erf(x))            \
  X(log_gamma, lgamma(x))              \
  X(silu, x / (1 + exp(-x)))           \
  X(rotation, cos(x* pow(T{10000}, -fabs(y) / 64)) * y - x * y)

#define DEFINE_KERNEL(name, expression)                   \
  template <class T>                                      \
  __global__ void name(uint32_t* results) {               \
    const T x = input(thread_number());                   \
    [[maybe_unused]] const T y = input(~thread_number()); \
    results[thread_number()] = word(expression);          \
  }
FUNCTIONS(DEFINE_KERNEL)

}  // namespace
}  // namespace tilecheck::conformance

int main() {
  using namespace tilecheck::conformance;
#define RECORD(name, expression)                      \
  record("float " #expression, name<float>, 16, 128); \
  record("double " #expression, name<double>, 16, 128);
  FUNCTIONS(RECORD)
}
