// Control flow, calls and per-thread memory, with lanes that disagree. Also built with -G.
#include <alloca.h>

#include <cstdarg>
#include <cstdint>
#include <cstring>

#include "tests/conformance/programs/harness.h"

namespace tilecheck::conformance {
namespace {

using std::uint32_t;

__device__ __noinline__ uint32_t fibonacci(uint32_t n) {
  return n < 2 ? n : mix(fibonacci(n - 1), fibonacci(n - 2));
}

__device__ __noinline__ uint32_t descend_odd(uint32_t depth, const uint32_t* outer);

// Each frame lends an array to the next.
__device__ __noinline__ uint32_t descend_even(uint32_t depth, const uint32_t* outer) {
  uint32_t inner[4];
  for (uint32_t i = 0; i < 4; ++i) inner[i] = mix(outer[(i + depth) % 4], i);
  return depth == 0 ? inner[0] : mix(descend_odd(depth - 1, inner), inner[depth % 4]);
}

__device__ __noinline__ uint32_t descend_odd(uint32_t depth, const uint32_t* outer) {
  return depth == 0 ? outer[1] : 3 * descend_even(depth - 1, outer) + outer[2];
}

__global__ void recursion(uint32_t* results) {
  const uint32_t me = thread_number();
  const uint32_t seeds[4] = {me, 1, 2, 3};
  results[me] = fibonacci(me % 9) + descend_even(me % 11, seeds);
}

struct Mixed {
  std::int8_t tag;
  double weight;
  std::int16_t pair[3];
  float scale;
};

__device__ __noinline__ Mixed combine(Mixed first, bool flip, std::int8_t bias, const Mixed& second,
                                      std::int64_t wide, float4 vector) {
  first.tag += bias;
  first.weight = flip ? second.weight : first.weight * static_cast<double>(wide);
  first.pair[wide & 1] = second.pair[2];
  first.scale = vector.w * vector.y;
  return first;
}

__device__ __noinline__ uint32_t sum_of(uint32_t count, ...) {
  va_list arguments;
  va_start(arguments, count);
  uint32_t sum = 0;
  for (uint32_t i = 0; i < count; ++i) {
    sum = mix(sum, i % 2 == 0 ? va_arg(arguments, uint32_t) : va_arg(arguments, double));
  }
  va_end(arguments);
  return sum;
}

__global__ void arguments(uint32_t* results) {
  const uint32_t me = thread_number();
  const auto small = static_cast<std::int16_t>(mix(me));
  const Mixed first{static_cast<std::int8_t>(me), me / 8.0, {small, -1, 2}, 0};
  const Mixed second{1, -2.5, {3, 4, static_cast<std::int16_t>(-small)}, 0};
  const Mixed result =
      combine(first, me % 3 == 0, -100, second, small, {1, static_cast<float>(me), 3, 0.5F});
  uint32_t hash = mix(result.tag, __double2hiint(result.weight));
  for (const std::int16_t element : result.pair) hash = mix(hash, element);
  results[me] = mix(hash, __float_as_uint(result.scale)) + sum_of(me % 5, me, 7.0, 9U, me * 2.0);
}

__device__ __noinline__ uint32_t doubled(uint32_t x) { return 2 * x; }
__device__ __noinline__ uint32_t reversed(uint32_t x) { return __brev(x); }
__device__ __noinline__ uint32_t nested(uint32_t x) { return fibonacci(x % 6) + reversed(x); }
__device__ uint32_t (*functions[])(uint32_t) = {doubled, reversed, nested};

__global__ void function_pointers(uint32_t* results) {
  const uint32_t me = thread_number();
  results[me] = functions[mix(me) % 3](functions[me / 32 % 3](me));
}

class Shape {
 public:
  __device__ virtual ~Shape() {}  // NOLINT(modernize-use-equals-default): must be __device__
  [[nodiscard]] __device__ virtual uint32_t area() const = 0;
};

class Square : public Shape {
 public:
  __device__ explicit Square(uint32_t side) : side_(side) {}
  [[nodiscard]] __device__ uint32_t area() const override { return side_ * side_; }

 private:
  uint32_t side_;
};

class Cube : public Square {
 public:
  __device__ explicit Cube(uint32_t side) : Square(side) {}
  [[nodiscard]] __device__ uint32_t area() const override { return 6 * Square::area(); }
};

__device__ Shape* shapes[128];

// The objects outlive the launch that makes them.
__global__ void make_shapes() {
  const uint32_t me = thread_number();
  shapes[me] = mix(me) % 2 == 0 ? new Square(me) : new Cube(me);
}

__global__ void measure_shapes(uint32_t* results) {
  const Shape* shape = shapes[thread_number() ^ 77];
  results[thread_number()] = shape->area();
  delete shape;
}

__global__ void heap(uint32_t* results) {
  const uint32_t me = thread_number();
  const uint32_t bytes = 5 + me % 50;
  auto* first = static_cast<std::uint8_t*>(malloc(bytes));
  auto* second = static_cast<std::uint8_t*>(malloc(bytes));
  memset(first, static_cast<int>(me), bytes);
  first[me % bytes] = 200;
  memcpy(second, first, bytes);
  free(first);
  uint32_t hash = reinterpret_cast<std::uintptr_t>(second) % 16;
  for (uint32_t i = 0; i < bytes; ++i) hash = mix(hash, second[i]);
  free(second);
  free(nullptr);
  // The heap has 8 MB unless the host asks for more.
  void* too_large = me == 0 ? malloc(std::size_t{1} << 30) : nullptr;
  results[me] = hash + static_cast<uint32_t>(reinterpret_cast<std::uintptr_t>(too_large) >> 8);
}

__device__ __noinline__ uint32_t fill_and_hash(uint32_t* words, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) words[i] = mix(i, count);
  return words[mix(count) % count];
}

__device__ __noinline__ uint32_t with_stack_arrays(uint32_t count) {
  auto* first = static_cast<uint32_t*>(alloca(count * sizeof(uint32_t)));
  auto* second = static_cast<uint32_t*>(alloca((count + 3) * sizeof(uint32_t)));
  const uint32_t hash = fill_and_hash(first, count);
  return mix(hash, fill_and_hash(second, count + 3)) + first[count - 1] + fibonacci(count % 4);
}

__global__ void dynamic_stack(uint32_t* results) {
  const uint32_t me = thread_number();
  for (uint32_t round = 0; round < 20; ++round) {
    results[me] += with_stack_arrays(1 + mix(me, round) % 24);
  }
}

// An interpreter, whose switch becomes a table of branches.
__global__ void switch_table(uint32_t* results) {
  uint32_t value = thread_number();
  for (uint32_t step = 0; step < 40; ++step) {
    // clang-format off
    switch (mix(value, step) % 16) {
      case 0: value = doubled(value); break;
      case 1: value += 11; [[fallthrough]];
      case 2: value ^= value >> 3; break;
      case 3: value = reversed(value); continue;
      case 4: value /= step + 1; break;
      case 5: value %= 1000 + step; break;
      case 6: while (value % 4 != 0) value = mix(value); break;
      case 7: value = __popc(value) << step % 8; break;
      case 8: step += 2; break;
      case 9: results[thread_number()] += value; break;
      case 10: value = ~value; break;
      case 11: if (step > 30) return; break;
      default: value -= step;
    }
    // clang-format on
    ++value;
  }
  results[thread_number()] ^= value;
}

// A loop with two entries, which no structured form describes.
__global__ void irreducible_loop(uint32_t* results) {
  uint32_t value = mix(thread_number());
  uint32_t steps = 0;
  if (value % 2 == 0) goto second;
first:
  value = mix(value, ++steps);
  if (value % 7 == 0) goto done;
second:
  value = reversed(value) + 1;
  if (value % 5 != 0) goto first;
done:
  results[thread_number()] = value + steps;
}

__device__ __noinline__ uint32_t exchange(uint32_t value, uint32_t* shared) {
  shared[threadIdx.x] = __shfl_xor_sync(~0U, value, 3);
  __syncthreads();
  const uint32_t other = shared[blockDim.x - 1 - threadIdx.x];
  __syncthreads();
  return other;
}

__global__ void barriers_in_calls(uint32_t* results) {
  __shared__ uint32_t shared[64];
  uint32_t value = thread_number();
  for (int round = 0; round < 3; ++round) value = exchange(fibonacci(value % 5) + value, shared);
  results[thread_number()] = value;
}

struct Table {
  std::int8_t offset;
  std::uint16_t entries[37];
};

__device__ __noinline__ uint32_t look_up(const Table& table, uint32_t index) {
  return table.entries[index % 37] + table.offset;
}

// One table is read in place, and the other is copied because it is written.
__global__ void parameters(uint32_t* results, const __grid_constant__ Table in_place,
                           Table copied) {
  const uint32_t me = thread_number();
  copied.entries[me % 37] += copied.entries[mix(me) % 37];
  results[me] = mix(look_up(in_place, me), look_up(copied, me / 2));
}

}  // namespace
}  // namespace tilecheck::conformance

int main() {
  using namespace tilecheck::conformance;
  check(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  record("recursion", recursion, 2, 64);
  record("arguments", arguments, 2, 64);
  record("function pointers", function_pointers, 2, 64);
  make_shapes<<<2, 64>>>();
  record("virtual calls", measure_shapes, 2, 64);
  record("heap", heap, 2, 64);
  record("dynamic stack", dynamic_stack, 2, 45);
  record("switch table", switch_table, 2, 64);
  record("irreducible loop", irreducible_loop, 2, 64);
  record("barriers in calls", barriers_in_calls, 2, 64);
  Table table{-5, {}};
  for (int i = 0; i < 37; ++i) table.entries[i] = 1000 * i;
  record("parameters", 128,
         [&](std::uint32_t* results) { parameters<<<2, 64>>>(results, table, table); });
}
