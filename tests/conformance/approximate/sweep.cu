// Runs each approximate instruction over its whole range of inputs.
//
//   sweep digest PARTS STRIDE [FORM]
//     Cuts each form's inputs into PARTS equal ranges, and prints a digest of every STRIDE-th
//     result in each.
//   sweep dump [FORM FIRST COUNT STRIDE]...
//     Writes those results as 32-bit words, for fit_tables.py.
//
// An input is 32 bits. Where an instruction takes more (a dividend, the low word of a double), the
// rest is a scramble of those bits.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

struct Range {
  uint32_t first;
  uint32_t count;
  uint32_t stride;
};

__device__ uint32_t scramble(uint32_t bits) {
  bits *= 0x9E3779B1U;
  return bits ^ (bits >> 15);
}

// The digest is a weighted sum, so that threads may add to it in any order. The weights are odd:
// no single wrong result goes unseen.
template <class Evaluate>
__device__ void sweep(Range range, unsigned long long* digest, uint32_t* results,
                      Evaluate evaluate) {
  uint64_t sum = 0;
  const uint32_t threads = gridDim.x * blockDim.x;
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < range.count; i += threads) {
    const uint32_t input = range.first + i * range.stride;
    const uint32_t result = evaluate(input);
    sum += static_cast<uint64_t>(scramble(input) | 1) * result;
    if (results != nullptr) results[i] = result;
  }
  atomicAdd(digest, sum);
}

#define UNARY(name)                        \
  uint32_t y;                              \
  asm(name " %0, %1;" : "=r"(y) : "r"(x)); \
  return y
#define DIVISION(name)                                           \
  uint32_t y;                                                    \
  asm(name " %0, %1, %2;" : "=r"(y) : "r"(scramble(x)), "r"(x)); \
  return y
#define HALF(name)                                                \
  uint16_t y;                                                     \
  asm(name " %0, %1;" : "=h"(y) : "h"(static_cast<uint16_t>(x))); \
  return y
#define PAIR(name)  \
  x *= 0x9E370001U; \
  UNARY(name)
#define DOUBLE(name)                                                                  \
  uint64_t y;                                                                         \
  asm(name " %0, %1;" : "=l"(y) : "l"(static_cast<uint64_t>(x) << 32 | scramble(x))); \
  return static_cast<uint32_t>(y >> 32) + scramble(static_cast<uint32_t>(y))

// A kernel's name, its operands' shape, the bits of its input, and the instruction.
#define FORMS(X)                                       \
  X(ex2, UNARY, 32, "ex2.approx.f32")                  \
  X(ex2_ftz, UNARY, 32, "ex2.approx.ftz.f32")          \
  X(rcp, UNARY, 32, "rcp.approx.f32")                  \
  X(rcp_ftz, UNARY, 32, "rcp.approx.ftz.f32")          \
  X(rsqrt, UNARY, 32, "rsqrt.approx.f32")              \
  X(rsqrt_ftz, UNARY, 32, "rsqrt.approx.ftz.f32")      \
  X(sqrt, UNARY, 32, "sqrt.approx.f32")                \
  X(sqrt_ftz, UNARY, 32, "sqrt.approx.ftz.f32")        \
  X(lg2, UNARY, 32, "lg2.approx.f32")                  \
  X(lg2_ftz, UNARY, 32, "lg2.approx.ftz.f32")          \
  X(sin, UNARY, 32, "sin.approx.f32")                  \
  X(sin_ftz, UNARY, 32, "sin.approx.ftz.f32")          \
  X(cos, UNARY, 32, "cos.approx.f32")                  \
  X(cos_ftz, UNARY, 32, "cos.approx.ftz.f32")          \
  X(tanh, UNARY, 32, "tanh.approx.f32")                \
  X(div, DIVISION, 32, "div.approx.f32")               \
  X(div_ftz, DIVISION, 32, "div.approx.ftz.f32")       \
  X(div_full, DIVISION, 32, "div.full.f32")            \
  X(div_full_ftz, DIVISION, 32, "div.full.ftz.f32")    \
  X(rcp_f64_ftz, DOUBLE, 32, "rcp.approx.ftz.f64")     \
  X(rsqrt_f64, DOUBLE, 32, "rsqrt.approx.f64")         \
  X(rsqrt_f64_ftz, DOUBLE, 32, "rsqrt.approx.ftz.f64") \
  X(ex2_f16, HALF, 16, "ex2.approx.f16")               \
  X(ex2_f16x2, PAIR, 16, "ex2.approx.f16x2")           \
  X(ex2_bf16, HALF, 16, "ex2.approx.ftz.bf16")         \
  X(ex2_bf16x2, PAIR, 16, "ex2.approx.ftz.bf16x2")     \
  X(tanh_f16, HALF, 16, "tanh.approx.f16")             \
  X(tanh_f16x2, PAIR, 16, "tanh.approx.f16x2")         \
  X(tanh_bf16, HALF, 16, "tanh.approx.bf16")           \
  X(tanh_bf16x2, PAIR, 16, "tanh.approx.bf16x2")

#define DEFINE_KERNEL(id, SHAPE, input_bits, name)                                         \
  __global__ void sweep_##id(Range range, unsigned long long* digest, uint32_t* results) { \
    sweep(range, digest, results, [](uint32_t x) -> uint32_t { SHAPE(name); });            \
  }
FORMS(DEFINE_KERNEL)

struct Form {
  std::string name;
  int input_bits;
  void (*kernel)(Range, unsigned long long*, uint32_t*);
};

#define LIST_FORM(id, SHAPE, input_bits, name) {name, input_bits, sweep_##id},
const Form forms[] = {FORMS(LIST_FORM)};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

unsigned long long run(const Form& form, Range range, uint32_t* results) {
  constexpr uint32_t block_threads = 128;
  constexpr uint32_t inputs_per_block = 1024 * block_threads;
  unsigned long long digest = 0;
  unsigned long long* on_device = nullptr;
  check(cudaMalloc(&on_device, sizeof digest));
  check(cudaMemset(on_device, 0, sizeof digest));
  form.kernel<<<range.count / inputs_per_block + 1, block_threads>>>(range, on_device, results);
  check(cudaGetLastError());
  check(cudaMemcpy(&digest, on_device, sizeof digest, cudaMemcpyDeviceToHost));
  check(cudaFree(on_device));
  return digest;
}

const Form& form_named(const std::string& name) {
  const auto* found = std::ranges::find(forms, name, &Form::name);
  if (found == std::end(forms)) throw std::invalid_argument("no form is named " + name);
  return *found;
}

void print_digests(const Form& form, uint32_t parts, uint32_t stride) {
  if (parts < 2 || (1U << 16) % parts != 0 || stride == 0) {
    throw std::invalid_argument("PARTS is a power of two from 2 to 65536, and STRIDE is positive");
  }
  const auto length = static_cast<uint32_t>((uint64_t{1} << form.input_bits) / parts);
  const uint32_t step = form.input_bits == 16 ? 1 : stride;  // Few enough to run them all.
  for (uint32_t part = 0; part < parts; ++part) {
    const Range range{part * length, (length - 1) / step + 1, step};
    std::printf("%s %08x %016llx\n", form.name.c_str(), range.first, run(form, range, nullptr));
  }
}

void dump(const Form& form, Range range) {
  std::vector<uint32_t> results(range.count);
  const std::size_t bytes = results.size() * sizeof(uint32_t);
  uint32_t* on_device = nullptr;
  check(cudaMalloc(&on_device, bytes));
  run(form, range, on_device);
  check(cudaMemcpy(results.data(), on_device, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(on_device));
  std::fwrite(results.data(), 1, bytes, stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto number = [&](std::size_t i) {
    return static_cast<uint32_t>(std::stoul(words[i], nullptr, 0));
  };
  if (words.size() == 3 && words[0] == "digest") {
    for (const Form& form : forms) print_digests(form, number(1), number(2));
  } else if (words.size() == 4 && words[0] == "digest") {
    print_digests(form_named(words[3]), number(1), number(2));
  } else if (words.size() % 4 == 1 && words[0] == "dump") {
    for (std::size_t i = 1; i < words.size(); i += 4) {
      dump(form_named(words[i]), {number(i + 1), number(i + 2), number(i + 3)});
    }
  } else {
    throw std::invalid_argument(
        "usage: digest PARTS STRIDE [FORM] | dump [FORM FIRST COUNT STRIDE]...");
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweep: %s\n", error.what());
  return EXIT_FAILURE;
}
