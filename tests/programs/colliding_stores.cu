// Which lane's value stays when several lanes of one store have the same address. It is a race, but
// Triton's reductions have it, with values that differ in the last bit.
#include <array>
#include <cstdio>
#include <cstring>

namespace {

template <class Element, bool is_global>
__global__ void collide(Element* global, int* winners, unsigned kept_bits, unsigned lanes) {
  __shared__ Element shared[32];
  Element* const place = (is_global ? global : shared) + (threadIdx.x & kept_bits);
  Element value;
  memset(&value, static_cast<int>(threadIdx.x), sizeof value);
  if ((lanes >> threadIdx.x & 1) != 0) *place = value;
  __syncthreads();
  winners[threadIdx.x] = *reinterpret_cast<volatile unsigned char*>(place);
}

template <class Element, bool is_global>
void print_winners(void* global, int* winners) {
  for (const unsigned lanes : {~0U, 0x7ffffff6U}) {
    std::printf("%s %2zu %08x:", is_global ? "global" : "shared", sizeof(Element), lanes);
    for (const unsigned kept_bits : {0, 1, 3, 7, 15, 16, 24, 28, 30}) {
      collide<Element, is_global>
          <<<1, 32>>>(static_cast<Element*>(global), winners, kept_bits, lanes);
      std::array<int, 32> seen{};
      cudaMemcpy(seen.data(), winners, sizeof seen, cudaMemcpyDeviceToHost);
      std::printf(" k%u=%d,%d", kept_bits, seen[1], seen[30]);
    }
    std::printf("\n");
  }
}

}  // namespace

int main() {
  void* global = nullptr;
  int* winners = nullptr;
  cudaMalloc(&global, 32 * sizeof(int4));
  cudaMalloc(&winners, 32 * sizeof(int));
  print_winners<short, false>(global, winners);
  print_winners<int, false>(global, winners);
  print_winners<int2, false>(global, winners);
  print_winners<int4, false>(global, winners);
  print_winners<short, true>(global, winners);
  print_winners<int, true>(global, winners);
  print_winners<int4, true>(global, winners);
}
