// Cache operators, eviction hints, prefetches and persisting windows.
#include "tests/accuracy/support/probe.cuh"

namespace {

enum class Hint { none, first, last, no_allocate, last_use, uncached, write_through };

constexpr const char* hint_names[] = {"plain",    "evict first", "evict last",   "no allocate",
                                      "last use", "uncached",    "write through"};

template <Hint How>
__device__ unsigned long long policy() {
  unsigned long long value = 0;
  if (How == Hint::first) asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(value));
  if (How == Hint::last) asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(value));
  return value;
}

template <Hint How>
__device__ float load(const float4* from) {
  float4 v{};
  if (How == Hint::first || How == Hint::last) {
    asm volatile("ld.global.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
                 : "l"(from), "l"(policy<How>()));
  } else if (How == Hint::no_allocate) {
    asm volatile("ld.global.nc.L1::no_allocate.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
                 : "l"(from));
  } else {
    v = How == Hint::last_use ? __ldlu(from) : How == Hint::uncached ? __ldcv(from) : *from;
  }
  return total(v);
}

template <Hint How>
__device__ void store(float4* to, float value) {
  if (How == Hint::last) {
    asm volatile("st.global.L2::cache_hint.v4.f32 [%0], {%1, %1, %1, %1}, %2;" ::"l"(to),
                 "f"(value), "l"(policy<How>()));
  } else if (How == Hint::first) {
    __stcs(to, float4{value});
  } else if (How == Hint::write_through) {
    __stwt(to, float4{value});
  } else {
    *to = float4{value};
  }
}

template <Hint Table, Hint Stream>
__global__ void read_beside_reads(const float4* table, unsigned entries, const float4* stream) {
  use(load<Table>(table + thread_index() % entries) + load<Stream>(stream + thread_index()));
}

template <Hint Stream>
__global__ void read_beside_writes(const float4* table, unsigned entries, float4* stream) {
  store<Stream>(stream + thread_index(), load<Hint::none>(table + thread_index() % entries));
}

template <Hint How>
__global__ void write_with(float4* to) {
  store<How>(to + thread_index(), 1);
}

template <Hint How>
__global__ void reread_with(const float4* data, unsigned entries) {
  use(load<How>(data + thread_index() % entries));
}

__global__ void prefetch_lines(const float4* data) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(data + thread_index() * 8));
}

constexpr unsigned stream_blocks = 96 * blocks_per_mib;

template <Hint Table, Hint Stream>
void probe_reads(const float4* data, unsigned size) {
  read_beside_reads<Table, Stream>
      <<<stream_blocks, block_threads>>>(data, size * mib / 16, data + 4 * mib);
  label((std::string(hint_names[int(Table)]) + " table beside " + hint_names[int(Stream)] +
         " reads, MiB")
            .c_str(),
        size);
}

template <Hint How>
void probe_writes(float4* data) {
  const std::string name = hint_names[int(How)];
  write_with<How><<<40 * blocks_per_mib, block_threads>>>(data);
  label((name + " writes").c_str());
  read_beside_writes<How><<<stream_blocks, block_threads>>>(data, 24 * mib / 16, data + 4 * mib);
  label(("table beside " + name + " writes").c_str());
}

template <Hint How>
void probe_rereads(const float4* data, unsigned size) {
  reread_with<How><<<3 * size * blocks_per_mib, block_threads>>>(data, size * mib / 16);
  label((std::string(hint_names[int(How)]) + " rereads, MiB").c_str(), size);
}

void probe_hints() {
  using enum Hint;
  const Buffer<float4> data(160 * mib);
  probe_reads<none, first>(data, 32);
  probe_reads<none, no_allocate>(data, 24);
  probe_reads<none, last_use>(data, 24);
  probe_writes<none>(data);
  probe_writes<first>(data);
  probe_writes<write_through>(data);
  probe_rereads<first>(data, 16);
  probe_rereads<first>(data, 48);
  probe_rereads<uncached>(data, 16);
  prefetch_lines<<<256, block_threads>>>(data);
  label("prefetch lines");
  probe_reads<last, none>(data, 12);
  probe_reads<last, none>(data, 24);
  probe_rereads<last>(data, 48);
  probe_writes<last>(data);
}

void probe_window(unsigned set_aside, unsigned size, unsigned percent) {
  const float4* const table = fresh<float4>(size * mib);
  const float4* const other = fresh<float4>(64 * mib);
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, set_aside * mib);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamAttrValue window{};
  window.accessPolicyWindow = {const_cast<float4*>(table), size * mib, percent / 100.0F,
                               cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window);
  read_all<float4><<<size * blocks_per_mib, block_threads, 0, stream>>>(table);
  label("setup");
  reread_with<Hint::none><<<64 * blocks_per_mib, block_threads>>>(other, 32 * mib / 16);
  label("rereads beside a window, set aside MiB percent", set_aside, size, percent);
  read_all<float4><<<size * blocks_per_mib, block_threads, 0, stream>>>(table);
  label("window, set aside MiB percent", set_aside, size, percent);
  cudaStreamDestroy(stream);
  cudaCtxResetPersistingL2Cache();
}

const Group hints("hints", probe_hints);
const Group windows("warm_windows", [] {
  probe_window(0, 8, 100);
  probe_window(16, 8, 100);
  probe_window(16, 16, 100);
  probe_window(30, 24, 100);
  probe_window(16, 32, 100);
  probe_window(16, 32, 40);
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0);
});

}  // namespace
