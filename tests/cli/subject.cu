// The program that the end-to-end tests run. Each argument is one thing to do.
#include <tilecheck/control.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

__device__ __forceinline__ int element(const int* table, int index) {
  return table[index];  // the faulty read
}

__global__ void gather(const int* table, int* out, int shift) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index] = element(table, index + shift);  // its caller
}

__global__ void read_wide(const char* bytes, int* out) {
  *out = *reinterpret_cast<const int*>(bytes);
}

__global__ void greet() {
  unsigned sms = 0;
  asm("mov.u32 %0, %%nsmid;" : "=r"(sms));
  printf("hello from %u SMs\n", sms);
}

__global__ void spin(const volatile int* flag, int* out) {
  while (*flag == 0) ++*out;
}

void launch_ptx(const std::string& body) {
  const std::string ptx =
      ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k() {\n" + body + "\nret;\n}";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&kernel, library, "k");
  cudaLaunchKernel(kernel, 1, 1, nullptr);
}

void perform(const std::string& action, int* table, int* out) {
  if (action == "clean") gather<<<2, 64>>>(table, out, 0);
  if (action == "overrun") gather<<<2, 64>>>(table, out, 3);
  if (action == "misaligned") read_wide<<<1, 1>>>(reinterpret_cast<char*>(table) + 1, out);
  if (action == "empty-grid") gather<<<0, 64>>>(table, out, 0);
  if (action == "greet") greet<<<1, 1>>>();
  if (action == "clear") tilecheck::control::clear_findings();
  if (action == "crash") std::abort();
  if (action == "fail") std::exit(5);
  if (action.starts_with("ptx:")) launch_ptx(action.substr(4));
  if (action == "share") {
    cudaIpcMemHandle_t handle{};
    cudaIpcGetMemHandle(&handle, table);
  }
  if (action == "spin") {
    std::puts("spinning");
    std::fflush(stdout);
    spin<<<1, 1>>>(table, out);
  }
  cudaDeviceSynchronize();
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::size_t bytes = 128 * sizeof(int);
  int* table = nullptr;
  int* out = nullptr;
  cudaMalloc(&table, bytes);
  cudaMalloc(&out, bytes);
  cudaMemset(table, 0, bytes);
  for (int i = 1; i < argc; ++i) perform(argv[i], table, out);
}
