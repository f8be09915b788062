// Device printf. One thread prints, because the order of several is not defined.
#include <cmath>
#include <cstdio>

#include "tests/conformance/programs/harness.h"

namespace {

__constant__ char constant_text[] = "constant";

__global__ void print_formats(int seven, const char* computed_format) {
  printf("no arguments, 100%%\n");
  printf("%d %i %u %x %X %o %c\n", -seven, seven, -seven, 0xBEEF, 0xBEEF, seven + 2, 'a' + seven);
  printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%#x] [%#o]\n", seven, seven, -seven, seven, seven,
         seven, seven, seven);
  printf("%hd %hu %ld %lu %lld %llx\n", 70000, -seven, -(1L << 40), ~0UL, -(1LL << 62), ~0ULL);
  printf("%d %lld %d %f %c %f\n", 1, 2LL, 3, 4.5, '5', 6.25F);  // padding between arguments
  printf("%f %e %E %g %G %a %A\n", 0.1, 12345.678, 1e-10, 1e20, 1e-7, 0.75, 10.0);
  printf("[%10.3f] [%-10.1e] [%+.0f] [%#.0f] [%012.4f] [%lf]\n", M_PI, M_PI, 2.5, 3.0, -M_PI, 1.0);
  printf("%f %f %f %f\n", INFINITY, -INFINITY, NAN, -0.0);
  printf("[%s] [%10s] [%-10s] [%.3s] [%s]\n", "text", "right", "left", "truncated", "");
  printf("%p %p\n", static_cast<void*>(nullptr), reinterpret_cast<void*>(0x1234));
  printf("[%*d]\n", seven, 1);

  char local_text[] = "local";
  local_text[seven - 6] = 'O';
  __shared__ char shared_text[8];
  for (int i = 0; i < 8; ++i) shared_text[i] = i < seven ? 'a' + i : 0;
  printf("%s %s %s\n", local_text, shared_text, constant_text);
  printf(computed_format, seven, "global");

  // Unlike the host's, this printf returns the number of arguments.
  const int none = printf("a line ");
  const int three = printf("%s %d %s\n", "in", 2, "parts");
  printf("returned %d and %d\n", none, three);
}

__global__ void print_in_turn() {
  for (unsigned turn = 0; turn < blockDim.x; turn += 13) {
    if (threadIdx.x == turn) printf("thread %u\n", threadIdx.x);
    __syncthreads();
  }
}

}  // namespace

int main() {
  using tilecheck::conformance::check;
  constexpr char format[] = "%d from %s memory\n";
  char* on_device = nullptr;
  check(cudaMalloc(&on_device, sizeof format));
  check(cudaMemcpy(on_device, format, sizeof format, cudaMemcpyHostToDevice));
  print_formats<<<1, 1>>>(7, on_device);
  print_in_turn<<<1, 64>>>();
  check(cudaDeviceSynchronize());
  std::printf("the host, after synchronising\n");
  check(cudaFree(on_device));
}
