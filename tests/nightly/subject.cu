// Launches whose results two targets may or must share: subject STEP...
// With PLANT=STEP, that step's kernel gives a wrong result from the same arguments, as one target's
// would if the other were wrong. SCHEDULE is the seed of the simulator's schedule.
#include <cooperative_groups.h>
#include <cuda.h>
#include <tilecheck/control.h>
#include <tilecheck/nightly.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int blocks = 8;
constexpr int threads = 64;
constexpr int count = blocks * threads;

__device__ int counter;
__device__ int total;

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The simulator plays a wrong target by having few SMs, which no argument and no memory shows.
__device__ int planted_error() {
  unsigned sms = 0;
  asm("mov.u32 %0, %%nsmid;" : "=r"(sms));
  return sms < 100 ? 1 : 0;
}

__global__ void fill(int* out, int first) { out[place()] = first + place(); }

__global__ void twice(const int* in, int* out) {
  out[place()] = 2 * in[place()] + (place() == 70 ? planted_error() : 0);
}

__global__ void copy(const int* in, int* out) { out[place()] = in[place()]; }

__global__ void add_up(const int* in) { atomicAdd(&total, in[place()] + planted_error()); }

__global__ void take_tickets(int* out) {
  out[atomicAdd(&counter, 1) % count] = place() + planted_error();
}

__global__ void race(int* out) { out[threadIdx.x] = place(); }

// Half of `in` was never written.
__global__ void spread_junk(const int* in, int* out) {
  out[place()] = 3 * in[place()] + (place() < count / 2 ? 0 : planted_error());
}

__global__ void point(int** table, int* to) { table[place()] = to + place(); }

__global__ void follow(int* const* table) { *table[place()] = 7 + planted_error(); }

__global__ void meet(int* out) {
  cooperative_groups::this_grid().sync();
  out[place()] = 1;
}

__global__ void reread(const int4* in, int elements, int rounds, int* out) {
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int i = place(); i < elements; i += gridDim.x * blockDim.x) sum += __ldcg(in + i).x;
  }
  if (sum == 1) *out = sum;
}

int number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? static_cast<int>(std::strtol(value, nullptr, 10)) : 0;
}

template <class Element = int>
Element* allocate(std::size_t elements = count) {
  Element* data = nullptr;
  cudaMalloc(&data, elements * sizeof(Element));
  return data;
}

bool is_doubled(const int* out) {
  std::vector<int> host(count);
  cudaMemcpy(host.data(), out, count * sizeof(int), cudaMemcpyDeviceToHost);
  for (int i = 0; i < count; ++i) {
    if (host[i] == 2 * i) continue;
    std::printf("out[%d] is %d\n", i, host[i]);
    return false;
  }
  return true;
}

void double_in_a_graph(const int* in, int* out) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  twice<<<blocks, threads, 0, stream>>>(in, out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
}

// As CUTLASS and PyTorch reach the driver.
void double_by_the_driver(const int* in, int* out) {
  void* launch = nullptr;
  cudaFunction_t function = nullptr;
  cudaGetDriverEntryPointByVersion("cuLaunchKernel", &launch, 12000, cudaEnableDefault);
  cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(twice));
  void* arguments[] = {&in, &out};
  reinterpret_cast<decltype(&cuLaunchKernel)>(launch)(function, blocks, 1, 1, threads, 1, 1, 0,
                                                      nullptr, arguments, nullptr);
}

bool take_step(const std::string& step, const int* in, bool is_planted) {
  int* const out = allocate();
  if (step == "twice" || step == "checked") twice<<<blocks, threads>>>(in, out);
  if (step == "checked") return is_doubled(out);
  if (step == "graph") double_in_a_graph(in, out);
  if (step == "driver") double_by_the_driver(in, out);
  if (step == "sum") add_up<<<blocks, threads>>>(in);
  if (step == "unordered") tilecheck::nightly::mark_unordered(out, count, sizeof(int));
  if (step == "tickets" || step == "unordered") {
    take_tickets<<<blocks, threads>>>(out);
    copy<<<blocks, threads>>>(out, allocate());
  }
  if (step == "grid") {
    int* argument = out;
    void* arguments[] = {&argument};
    cudaLaunchCooperativeKernel(meet, blocks, threads, arguments);
  }
  if (step == "race") race<<<blocks, threads>>>(out);
  if (step == "junk") {
    int* const half = allocate();
    fill<<<blocks / 2, threads>>>(half, 0);
    spread_junk<<<blocks, threads>>>(half, out);
  }
  if (step == "pointers") {
    int** const table = allocate<int*>();
    point<<<blocks, threads>>>(table, out);
    follow<<<blocks, threads>>>(table);
  }
  if (step == "clock") fill<<<blocks, threads>>>(out, getpid());
  if (step == "large") twice<<<blocks, threads>>>(in, allocate(1 << 20));
  if (step == "reread") {
    constexpr int elements = 1 << 18;
    int4* const data = allocate<int4>(elements);
    cudaMemset(data, 0, elements * sizeof(int4));
    reread<<<128, 256>>>(data, elements, 3 + number_in("MORE_ROUNDS"), out);
  }
  while (step == "hang" && is_planted) pause();
  return true;
}

int main(int argc, char** argv) {
  if (const int seed = number_in("SCHEDULE")) {
    tilecheck::control::set_seed(seed);
    cudaFree(allocate());  // which moves the later addresses
  }
  tilecheck::nightly::begin_section("steps");
  const char* const planted = std::getenv("PLANT");
  int* const in = allocate();
  cudaSetDevice(-1);  // an error that is never collected must not hide anything
  fill<<<blocks, threads>>>(in, 0);
  for (int i = 1; i < argc; ++i) {
    const bool is_planted = planted != nullptr && std::string(planted) == argv[i];
    if (is_planted) tilecheck::control::set_sm_count(64);
    if (!take_step(argv[i], in, is_planted)) return 1;
    if (is_planted) tilecheck::control::set_sm_count(0);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 2;
}
