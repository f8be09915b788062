// When a kernel's trap surfaces, and which calls it fails from then on. Each case has a process.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdlib>

#include "tests/sim/runtime/recorded/show.h"

__global__ void store(int* address) { *address = 1; }
__global__ void trap() { __trap(); }
__global__ void insist(int value) { assert(value == 1); }

namespace {

int* memory = nullptr;

void in_child(const char* name, void (*body)()) {
  std::printf("== %s\n", name);
  std::fflush(stdout);
  if (fork() == 0) {
    body();
    std::fflush(stdout);
    _exit(finish());
  }
  int status = 0;
  wait(&status);
  SHOW_VALUE(status);
}

void illegal_address() {
  cudaEvent_t event = nullptr;
  cudaStream_t stream = nullptr;
  int value = 0;
  cudaMalloc(&memory, 8);
  cudaEventCreate(&event);
  store<<<1, 1>>>(nullptr);
  SHOW(cudaGetLastError());
  SHOW(cudaMemcpy(&value, memory, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&memory, 8));
  SHOW(cudaMemset(memory, 0, 4));
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaStreamQuery(nullptr));
  SHOW(cudaEventRecord(event));
  SHOW(cudaEventDestroy(event));
  SHOW(cudaFree(memory));
  SHOW(cudaGetDevice(&value));
  SHOW(cudaSetDevice(0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  cudaGetLastError();
  trap<<<1, 1>>>();
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceReset());
}

void misaligned_address() {
  cudaMalloc(&memory, 8);
  store<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(memory) + 1));
  SHOW(cudaStreamSynchronize(nullptr));
}

void trap_instruction() {
  trap<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
}

void assertion() {
  insist<<<1, 1>>>(0);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&memory, 8));
}

void fork_after_use() {
  SHOW(cudaMalloc(&memory, 8));
  in_child("its child", [] { SHOW(cudaMalloc(&memory, 8)); });
  SHOW(cudaFree(memory));
}

}  // namespace

int main() {
  in_child("illegal address", illegal_address);
  in_child("misaligned address", misaligned_address);
  in_child("trap", trap_instruction);
  in_child("assertion", assertion);
  in_child("fork after use", fork_after_use);
}
