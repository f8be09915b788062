// The calls that allocate and free what kernels can reach.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "nightly/capture/recorder.h"

using namespace tilecheck::nightly;

namespace {

std::uint64_t number_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::uint64_t number_of(CUdeviceptr address) { return address; }

enum class When : std::uint8_t { at_once, in_stream_order };

// `bytes` is asked afterwards, since a pitch is a result.
template <class Pointer, class Bytes, class Call>
auto allocating(When when, Pointer* pointer, Bytes bytes, Call call) {
  const Recorder::Turn recorder;
  const auto status = call();
  // What a graph allocates does not exist until it runs.
  if (recorder && status == 0 && (when == When::at_once || !recorder->captures_a_stream())) {
    recorder->note_new_memory(number_of(*pointer), bytes());
  }
  return status;
}

template <class Pointer, class Call>
auto freeing(Pointer pointer, Call call) {
  const Recorder::Turn recorder;
  const auto status = call();
  if (recorder && status == 0) recorder->mirrors.remove(number_of(pointer));
  return status;
}

}  // namespace

// `parameters` has `pointer`, and `arguments` passes them on.
#define TILECHECK_ALLOCATES(Status, name, parameters, arguments, when, size) \
  Status name parameters {                                                   \
    return allocating(                                                       \
        When::when, pointer, [&] { return size; },                           \
        [&] { return TILECHECK_REAL_AS(name, #name) arguments; });           \
  }
#define TILECHECK_FREES(Status, name, parameters, arguments)                           \
  Status name parameters {                                                             \
    return freeing(pointer, [&] { return TILECHECK_REAL_AS(name, #name) arguments; }); \
  }
#define TILECHECK_POOL_CALLS(twin)                                                             \
  TILECHECK_ALLOCATES(cudaError_t, cudaMallocAsync##twin,                                      \
                      (void** pointer, size_t bytes, cudaStream_t stream),                     \
                      (pointer, bytes, stream), in_stream_order, bytes)                        \
  TILECHECK_ALLOCATES(cudaError_t, cudaMallocFromPoolAsync##twin,                              \
                      (void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream), \
                      (pointer, bytes, pool, stream), in_stream_order, bytes)                  \
  TILECHECK_ALLOCATES(CUresult, cuMemAllocAsync##twin,                                         \
                      (CUdeviceptr * pointer, size_t bytes, CUstream stream),                  \
                      (pointer, bytes, stream), in_stream_order, bytes)                        \
  TILECHECK_FREES(cudaError_t, cudaFreeAsync##twin, (void* pointer, cudaStream_t stream),      \
                  (pointer, stream))                                                           \
  TILECHECK_FREES(CUresult, cuMemFreeAsync##twin, (CUdeviceptr pointer, CUstream stream),      \
                  (pointer, stream))

extern "C" {

TILECHECK_POOL_CALLS()
TILECHECK_POOL_CALLS(_ptsz)

TILECHECK_ALLOCATES(cudaError_t, cudaMalloc, (void** pointer, size_t bytes), (pointer, bytes),
                    at_once, bytes)
TILECHECK_ALLOCATES(cudaError_t, cudaMallocManaged, (void** pointer, size_t bytes, unsigned flags),
                    (pointer, bytes, flags), at_once, bytes)
TILECHECK_ALLOCATES(cudaError_t, cudaMallocPitch,
                    (void** pointer, size_t* pitch, size_t width, size_t height),
                    (pointer, pitch, width, height), at_once, height** pitch)
TILECHECK_ALLOCATES(cudaError_t, cudaMallocHost, (void** pointer, size_t bytes), (pointer, bytes),
                    at_once, bytes)
TILECHECK_ALLOCATES(cudaError_t, cudaHostAlloc, (void** pointer, size_t bytes, unsigned flags),
                    (pointer, bytes, flags), at_once, bytes)
TILECHECK_ALLOCATES(CUresult, cuMemAlloc_v2, (CUdeviceptr * pointer, size_t bytes),
                    (pointer, bytes), at_once, bytes)
TILECHECK_ALLOCATES(CUresult, cuMemAllocManaged,
                    (CUdeviceptr * pointer, size_t bytes, unsigned flags), (pointer, bytes, flags),
                    at_once, bytes)

TILECHECK_FREES(cudaError_t, cudaFree, (void* pointer), (pointer))
TILECHECK_FREES(cudaError_t, cudaFreeHost, (void* pointer), (pointer))
TILECHECK_FREES(cudaError_t, cudaHostUnregister, (void* pointer), (pointer))
TILECHECK_FREES(CUresult, cuMemFree_v2, (CUdeviceptr pointer), (pointer))

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return allocating(
      When::at_once, box != nullptr ? &box->ptr : nullptr,
      [&] { return box->pitch * extent.height * extent.depth; },
      [&] { return TILECHECK_REAL(cudaMalloc3D)(box, extent); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  const Recorder::Turn recorder;
  const cudaError_t status = TILECHECK_REAL(cudaHostRegister)(pointer, bytes, flags);
  if (recorder && status == cudaSuccess) recorder->mirrors.add(number_of(pointer), bytes);
  return status;
}

cudaError_t cudaDeviceReset() {
  const Recorder::Turn recorder;
  if (recorder) recorder->mirrors.remove_all();
  return TILECHECK_REAL(cudaDeviceReset)();
}

}  // extern "C"
