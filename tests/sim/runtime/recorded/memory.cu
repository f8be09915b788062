// Allocations, copies, fills, symbols and pointer attributes.
#include <cstdint>
#include <numeric>

#include "tests/sim/runtime/recorded/show.h"
#include "tests/support/digest.h"

__device__ int counters[4] = {1, 2, 3, 4};
__constant__ int factor = 2;
__managed__ int managed_total = 7;

__global__ void scale(int* values) { values[threadIdx.x] *= factor; }
__global__ void count() { atomicAdd(&managed_total, counters[threadIdx.x]++); }

namespace {

constexpr auto to_device = cudaMemcpyHostToDevice;
constexpr auto to_host = cudaMemcpyDeviceToHost;

void show_pointer(const char* name, const void* pointer) {
  cudaPointerAttributes found{};
  const int status = cudaPointerGetAttributes(&found, pointer);
  std::printf("%s -> %d, type %d, device %d, on device %d, on host %d\n", name, status, found.type,
              found.device, found.devicePointer != nullptr, found.hostPointer != nullptr);
}

void allocations() {
  char* device = nullptr;
  char on_stack = 0;
  SHOW(cudaMalloc(&device, 0));
  SHOW_VALUE(device == nullptr);
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaMalloc(&device, std::size_t{200} << 30));
  SHOW(cudaMalloc(&device, SIZE_MAX));
  SHOW(cudaMalloc(&device, 100));
  SHOW_VALUE(reinterpret_cast<std::uintptr_t>(device) % 256);
  show_pointer("device", device + 50);
  show_pointer("stack", &on_stack);
  show_pointer("null", nullptr);
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(device + 4));
  SHOW(cudaFree(&on_stack));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
  show_pointer("freed", device);

  std::size_t before = 0;
  std::size_t after = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&before, &total);
  cudaMalloc(&device, std::size_t{8} << 30);
  SHOW(cudaMemGetInfo(&after, &total));
  SHOW_VALUE((before - after + (1 << 29)) >> 30);
  SHOW(cudaDeviceReset());
  SHOW(cudaFree(device));
}

void copies() {
  std::vector<int> host{1, 2, 3, 4, 5, 6, 7, 8};
  std::vector<int> other(64);
  int* first = nullptr;
  int* second = nullptr;
  cudaMalloc(&first, 32);
  cudaMalloc(&second, 32);
  SHOW(cudaMemcpy(first, host.data(), 32, to_device));
  SHOW(cudaMemcpy(second, first, 32, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemset(second + 1, 0x101, 5));
  SHOW(cudaMemcpyAsync(host.data(), second, 32, cudaMemcpyDefault));
  SHOW(cudaMemcpy(other.data(), host.data(), 32, cudaMemcpyHostToHost));
  show_values("copied", host);
  SHOW_VALUE(other[7]);
  SHOW(cudaMemcpyPeer(first, 0, second, 0, 32));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, to_device));
  SHOW(cudaMemcpy(nullptr, host.data(), 4, to_device));
  SHOW(cudaMemcpy(first, nullptr, 4, to_device));
  SHOW(cudaMemcpy(first, other.data(), 33, to_device));
  SHOW(cudaMemcpy(other.data(), first + 4, 17, to_host));
  SHOW(cudaMemcpy(first, host.data(), 4, static_cast<cudaMemcpyKind>(7)));
  SHOW(cudaMemcpy(other.data(), host.data(), 4, to_device));
  SHOW(cudaMemcpy(other.data(), host.data(), 4, to_host));
  SHOW(cudaMemcpy(other.data(), first, 4, to_device));
  SHOW(cudaMemcpy(first, host.data(), 4, to_host));
  SHOW(cudaMemcpy(first, second, 4, to_device));
  SHOW(cudaMemcpy(first, second, 4, to_host));
  SHOW(cudaMemcpy(first, second, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(first, host.data(), 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(other.data(), first, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemset(first, 0, 33));
  SHOW(cudaMemset(other.data(), 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  cudaFree(second);
  SHOW(cudaMemcpy(second, host.data(), 4, to_device));
  SHOW(cudaDeviceSynchronize());
}

void pitched() {
  std::vector<unsigned char> host(10 * 6 * 4);
  std::iota(host.begin(), host.end(), 0);
  char* rows = nullptr;
  std::size_t pitch = 0;
  SHOW(cudaMallocPitch(&rows, &pitch, 513, 2));
  SHOW_VALUE(pitch);
  SHOW(cudaMallocPitch(&rows, &pitch, 10, 6));
  SHOW_VALUE(pitch);
  SHOW(cudaMemcpy2D(rows, pitch, host.data(), 10, 10, 6, to_device));
  SHOW(cudaMemset2D(rows + 2, pitch, 0xEE, 3, 4));
  SHOW(cudaMemcpy2DAsync(host.data(), 20, rows, pitch, 10, 6, to_host));
  SHOW(cudaMemcpy2D(rows, pitch, host.data(), 5, 10, 6, to_device));
  SHOW(cudaMemcpy2D(rows, pitch, host.data(), 10, 10, 7, to_device));
  SHOW(cudaMemset2D(rows, 2, 0, 3, 4));
  tilecheck::testing::print_digest("rows", host);

  cudaPitchedPtr volume{};
  SHOW(cudaMalloc3D(&volume, make_cudaExtent(10, 6, 4)));
  SHOW_VALUE(volume.pitch);
  SHOW(cudaMemset3D(volume, 0x11, make_cudaExtent(10, 6, 4)));
  cudaMemcpy3DParms box{};
  box.srcPtr = make_cudaPitchedPtr(host.data(), 10, 10, 6);
  box.srcPos = make_cudaPos(1, 2, 1);
  box.dstPtr = volume;
  box.dstPos = make_cudaPos(3, 1, 2);
  box.extent = make_cudaExtent(5, 3, 2);
  box.kind = to_device;
  SHOW(cudaMemcpy3D(&box));
  std::swap(box.srcPtr, box.dstPtr);
  box.srcPos = box.dstPos = make_cudaPos(0, 0, 0);
  box.extent = make_cudaExtent(10, 6, 4);
  box.kind = to_host;
  SHOW(cudaMemcpy3D(&box));
  tilecheck::testing::print_digest("volume", host);
  box.extent = make_cudaExtent(10, 7, 2);
  SHOW(cudaMemcpy3D(&box));
}

void symbols() {
  std::vector<int> host{10, 20};
  std::size_t bytes = 0;
  int* address = nullptr;
  SHOW(cudaGetSymbolSize(&bytes, counters));
  SHOW_VALUE(bytes);
  SHOW(cudaMemcpyToSymbol(counters, host.data(), 8, 4));
  SHOW(cudaMemcpyToSymbol(counters, host.data(), 8, 12));
  SHOW(cudaMemcpyToSymbol(counters, host.data(), 8, 0, to_host));
  SHOW(cudaMemcpyToSymbol(bytes, host.data(), 8));
  SHOW(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), bytes));
  SHOW(cudaMemcpyToSymbolAsync(factor, host.data(), 4));
  SHOW(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), counters));
  show_pointer("symbol", address);
  SHOW(cudaFree(address));
  SHOW_VALUE(managed_total);
  managed_total += 100;
  scale<<<1, 4>>>(address);
  count<<<1, 4>>>();
  host.resize(4);
  SHOW(cudaMemcpyFromSymbol(host.data(), counters, 16));
  show_values("counters", host);
  SHOW_VALUE(managed_total);
  SHOW(cudaMemcpyFromSymbol(host.data(), managed_total, 4));
  SHOW_VALUE(host[0]);
}

void host_visible() {
  int* pinned = nullptr;
  int* mapped = nullptr;
  unsigned flags = 0;
  SHOW(cudaMallocHost(&pinned, 0));
  SHOW(cudaHostAlloc(&pinned, 16, 0xF0));
  SHOW(cudaHostAlloc(&pinned, 16, cudaHostAllocPortable));
  SHOW(cudaHostGetFlags(&flags, pinned));
  SHOW_VALUE(flags);
  SHOW(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
  SHOW_VALUE(mapped - pinned);
  show_pointer("pinned", pinned);
  SHOW(cudaMemset(pinned, 1, 16));
  scale<<<1, 3>>>(mapped);
  cudaDeviceSynchronize();
  show_values("pinned", std::vector(pinned, pinned + 4));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFreeHost(nullptr));

  std::vector<int> own(4096, 3);
  SHOW(cudaHostGetDevicePointer(&mapped, own.data(), 0));
  SHOW(cudaHostUnregister(own.data()));
  SHOW(cudaHostRegister(own.data(), 8192, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(own.data() + 16, 64, cudaHostRegisterMapped));
  SHOW(cudaHostGetDevicePointer(&mapped, own.data(), 0));
  scale<<<1, 1>>>(mapped);
  cudaDeviceSynchronize();
  SHOW_VALUE(own[0]);
  SHOW(cudaFreeHost(own.data()));
  SHOW(cudaHostUnregister(own.data()));

  int* managed = nullptr;
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  SHOW(cudaMallocManaged(&managed, 0));
  SHOW(cudaMallocManaged(&managed, 16, 0));
  SHOW(cudaMallocManaged(&managed, 16));
  show_pointer("managed", managed);
  managed[0] = 4;
  SHOW(cudaMemAdvise(managed, 16, cudaMemAdviseSetPreferredLocation, gpu));
  SHOW(cudaMemPrefetchAsync(managed, 16, gpu, 0));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachGlobal));
  scale<<<1, 1>>>(managed);
  cudaDeviceSynchronize();
  SHOW_VALUE(managed[0]);
  SHOW(cudaFree(managed));
}

void pools() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaMemPool_t pool = nullptr;
  std::uint64_t value = 1 << 20;
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &value));
  int* memory = nullptr;
  SHOW(cudaMallocAsync(&memory, 0, stream));
  SHOW(cudaMallocAsync(&memory, 4096, stream));
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
  SHOW_VALUE(value);
  SHOW(cudaMemsetAsync(memory, 0, 4096, stream));
  SHOW(cudaFreeAsync(memory, stream));
  SHOW(cudaFreeAsync(nullptr, stream));
  cudaStreamSynchronize(stream);
  for (const auto attribute : {cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh,
                               cudaMemPoolAttrReleaseThreshold}) {
    cudaMemPoolGetAttribute(pool, attribute, &value);
    SHOW_VALUE(value);
  }
  SHOW(cudaMemPoolTrimTo(pool, 0));
  SHOW(cudaMemPoolDestroy(pool));

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  SHOW(cudaMemPoolCreate(&pool, &properties));
  SHOW(cudaMallocFromPoolAsync(&memory, 512, pool, stream));
  SHOW(cudaFree(memory));
  SHOW(cudaMemPoolDestroy(pool));
  cudaMalloc(&memory, 4);
  SHOW(cudaFreeAsync(memory, stream));
  SHOW(cudaStreamSynchronize(stream));
}

}  // namespace

int main() {
  copies();
  pitched();
  symbols();
  host_visible();
  pools();
  allocations();
  return finish();
}
