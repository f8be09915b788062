// What the cases share: their list, device arrays, and a way out of a hang on a real GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tilecheck::gallery {

// Each function returns whether the output was right.
struct Case {
  std::string_view name;
  bool (*correct)();
  bool (*faulty)();  // null for a case that must only stay quiet
};

inline std::vector<Case>& cases() {
  static std::vector<Case> all;
  return all;
}

#define PAIR(name)                                                                               \
  template <bool Mended>                                                                         \
  bool name();                                                                                   \
  inline const bool name##_listed = (cases().push_back({#name, name<true>, name<false>}), true); \
  template <bool Mended>                                                                         \
  bool name()

#define QUIET(name)                                                                    \
  inline bool name();                                                                  \
  inline const bool name##_listed = (cases().push_back({#name, name, nullptr}), true); \
  inline bool name()

inline constexpr auto own_index = [](int i) { return i; };
inline constexpr auto all = [](auto value) { return [value](int) { return value; }; };

template <class T>
class Array {
 public:
  // Never written.
  explicit Array(std::size_t size) : size_(size) { cudaMalloc(&data_, size * sizeof(T)); }
  template <class Element>
  Array(std::size_t size, Element element) : Array(size) {
    std::vector<T> host(size);
    for (std::size_t i = 0; i < size; ++i) host[i] = static_cast<T>(element(i));
    cudaMemcpy(data_, host.data(), size * sizeof(T), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { cudaFree(data_); }

  operator T*() const { return data_; }

  // Waits for the device and copies the whole array. Compares the first `count` elements.
  template <class Element>
  [[nodiscard]] bool holds(Element element, std::size_t count = SIZE_MAX) const {
    std::vector<T> host(size_);
    bool right = cudaDeviceSynchronize() == cudaSuccess &&
                 cudaMemcpy(host.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost) == 0;
    for (std::size_t i = 0; i < size_ && i < count; ++i) {
      right &= host[i] == static_cast<T>(element(i));
    }
    return right;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

// Not ordered with the default stream.
class Stream {
 public:
  Stream() { cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

  void wait_for(const Stream& other) const {
    cudaEvent_t event = nullptr;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event, other);
    cudaStreamWaitEvent(stream_, event);
    cudaEventDestroy(event);
  }

 private:
  cudaStream_t stream_ = nullptr;
};

// How many blocks of a kernel the device holds at once.
template <class Kernel>
int resident_blocks(Kernel kernel, int threads) {
  int sms = 0;
  int blocks_per_sm = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel, threads, 0);
  return sms * blocks_per_sm;
}

inline __device__ int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

static __constant__ bool on_a_gpu;

// Ends a spin after two seconds on a real GPU. On the simulator it spins for ever.
class Watchdog {
 public:
  __device__ void check() {
    if (!on_a_gpu) return;
    std::uint64_t now = 0;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    if (deadline_ == 0) deadline_ = now + 2'000'000'000;
    if (now > deadline_) __trap();
  }

 private:
  std::uint64_t deadline_ = 0;
};

}  // namespace tilecheck::gallery
