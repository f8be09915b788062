// C++ on the device: recursion, indirect and virtual calls, switches, structs and the heap.
// It is built twice, once with -G, which leaves every call and every local variable in place.
#include <cassert>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

template <class Function>
__global__ void apply(const int* in, float* out, Function function) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  assert(in[i] >= 0);
  out[i] = function(in[i]);
}

template <class Function>
void run() {
  const auto in = random_below(150, 1000);
  const Array<float> out(in.size());
  apply<<<3, 50>>>(in.get(), out.get(), Function{});
  report("out", out);
}

struct Recursion {
  __device__ static int paths(int across, int down) {
    return across == 0 || down == 0 ? 1 : paths(across - 1, down) + paths(across, down - 1);
  }
  __device__ float operator()(int x) const { return paths(x % 4, x % 5); }
};

__device__ float halve(float x) { return x / 2; }
__device__ float cube(float x) { return x * x * x; }
__device__ float root(float x) { return sqrtf(x); }
__device__ float (*steps[3])(float) = {halve, cube, root};

struct FunctionPointers {
  __device__ float operator()(int x) const { return steps[x % 3](steps[x / 3 % 3](x * 0.37F)); }
};

struct Figure {
  [[nodiscard]] __device__ virtual float area() const = 0;
};

struct Circle : Figure {
  __device__ explicit Circle(float radius) : radius(radius) {}
  [[nodiscard]] __device__ float area() const override { return 3.14159F * radius * radius; }
  float radius;
};

struct Strip : Figure {
  __device__ explicit Strip(short length) : length(length) {}
  [[nodiscard]] __device__ float area() const override { return length / 7.0F; }
  short length;
};

__device__ __noinline__ float area_of(const Figure& figure) { return figure.area(); }

struct VirtualCalls {
  __device__ float operator()(int x) const {
    return x % 2 == 0 ? area_of(Circle(x * 0.1F)) : area_of(Strip(static_cast<short>(-x)));
  }
};

__constant__ char program[] = "+*<^-/+>%*";

struct Interpreter {
  __device__ float operator()(int x) const {
    for (int step = 0; step < 12 && x != 0; ++step) {
      switch (program[abs(x + step) % (sizeof program - 1)]) {
        case '+':
          x += 17;
          break;
        case '-':
          x -= 400;
          continue;
        case '*':
          x *= 3;
          break;
        case '/':
          x /= -7;
          break;
        case '%':
          x %= 101;
          break;
        case '<':
          x = x * 4 + 1;
          break;
        case '>':
          x >>= 1;
          [[fallthrough]];
        default:
          x ^= 0x55;
      }
      if (x > 100000) return -step;
    }
    return x;
  }
};

struct Record {
  signed char tag;
  double weight;
  short history[5];
  unsigned low : 3, high : 11;
};

__device__ __noinline__ Record updated(Record record, int slot, bool doubles) {
  record.history[slot] = record.tag;  // NOLINT(bugprone-signed-char-misuse)
  record.weight *= doubles ? 2 : 0.3;
  record.high += record.low;
  return record;
}

struct StructsByValue {
  __device__ float operator()(int x) const {
    const auto bits = static_cast<unsigned>(x);
    const Record result = updated(
        {static_cast<signed char>(x), x / 3.0, {1, 2, 3, 4, 5}, bits, bits}, x % 5, x > 500);
    return static_cast<float>(result.weight + result.history[x / 5 % 5] + result.high);
  }
};

__device__ float in_global[4] = {0.5F, 1.5F, -2.25F};
__constant__ float in_constant[4] = {3.1F, 4.1F, 5.9F, 2.6F};

__device__ __noinline__ float sum_of(const float* four) {
  return four[0] + four[1] + four[2] + four[3];
}

// The lanes of one load point into four different spaces.
struct GenericPointers {
  __device__ float operator()(int x) const {
    __shared__ float in_shared[64];
    const float in_local[4] = {x * 0.5F, 1, 2, 3};
    in_shared[threadIdx.x] = x / 9.0F;
    __syncthreads();
    const float* spaces[] = {in_global, in_constant, in_shared + x % 40, in_local};
    return sum_of(spaces[x % 4]);
  }
};

struct Heap {
  struct Node {
    float value;
    Node* next;
  };
  __device__ float operator()(int x) const {
    Node* list = nullptr;
    for (int i = 0; i <= x % 3; ++i) list = new Node{x / (i + 3.0F), list};
    float sum = 0;
    while (list != nullptr) {
      const Node* done = list;
      sum += list->value;
      list = list->next;
      delete done;
    }
    return sum;
  }
};

__global__ void greet(const float* values) {
  printf("%s %5d %#x %c %lld %.9g %e%%\n", "printf", -42, 255U, 'z', 1LL << 40, values[0],
         values[1]);
}

void print() {
  const auto values = random_reals(2);
  greet<<<1, 1>>>(values.get());
  check(cudaDeviceSynchronize());
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"recursion", run<Recursion>},
                       {"function_pointers", run<FunctionPointers>},
                       {"virtual_calls", run<VirtualCalls>},
                       {"interpreter", run<Interpreter>},
                       {"structs_by_value", run<StructsByValue>},
                       {"generic_pointers", run<GenericPointers>},
                       {"printf", print},
                       {"heap", run<Heap>},
                   });
}
