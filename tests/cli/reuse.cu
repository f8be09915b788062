// Reads and writes named tensors, for the tests of traffic. Each argument is one thing to do:
// name=NAME (of x), write, read, back, others, thrice, window or upload.
#include <tilecheck/control.h>

#include <string>
#include <vector>

namespace {

constexpr unsigned bytes = 1 << 20;
constexpr unsigned threads = 256;
constexpr unsigned blocks = bytes / sizeof(uint4) / threads;

__device__ unsigned sink;

__global__ void fill(uint4* to) {
  to[blockIdx.x * threads + threadIdx.x] = {};  // the store
}

// A turn goes through x, and then through y if there is one.
__global__ void sum(const uint4* x, const uint4* y, bool backwards) {
  const unsigned block = backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned index = block % blocks * threads + threadIdx.x;
  const uint4 value = __ldcg((y != nullptr && block / blocks % 2 == 1 ? y : x) + index);
  if ((value.x & value.y & value.z & value.w) == ~0U) sink = 1;
}

}  // namespace

int main(int argc, char** argv) {
  uint4* x = nullptr;
  uint4* y = nullptr;
  for (uint4** tensor : {&x, &y}) cudaMalloc(tensor, bytes);
  tilecheck::control::name_tensor("x", x, bytes);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  for (const std::string& action : std::vector<std::string>(argv + 1, argv + argc)) {
    if (action.starts_with("name=")) tilecheck::control::name_tensor(action.substr(5), x, bytes);
    if (action == "write") fill<<<blocks, threads, 0, stream>>>(x);
    if (action == "read") sum<<<blocks, threads, 0, stream>>>(x, nullptr, false);
    if (action == "back") sum<<<blocks, threads, 0, stream>>>(x, nullptr, true);
    if (action == "others") sum<<<blocks, threads, 0, stream>>>(y, nullptr, false);
    if (action == "thrice") sum<<<6 * blocks, threads, 0, stream>>>(x, y, false);
    if (action == "upload") cudaMemcpy(x, std::string(bytes, 1).data(), bytes, cudaMemcpyDefault);
    if (action == "window") {
      cudaStreamAttrValue value{};
      value.accessPolicyWindow = {x, bytes, 1, cudaAccessPropertyPersisting,
                                  cudaAccessPropertyStreaming};
      cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes);
      cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
    }
  }
  return cudaDeviceSynchronize();
}
