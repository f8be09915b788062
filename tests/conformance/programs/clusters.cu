// Special registers, and clusters with their distributed shared memory.
#include <cstdint>

#include "tests/conformance/programs/harness.h"

namespace tilecheck::conformance {
namespace {

using std::uint32_t;

#define SPECIAL(name)                                      \
  [] {                                                     \
    uint32_t value;                                        \
    asm volatile("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                                          \
  }()
#define SPECIAL_XYZ(name) mix(mix(SPECIAL(name ".x"), SPECIAL(name ".y") << 8), SPECIAL(name ".z"))

__device__ uint32_t& own_word(uint32_t* results) {
  const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return results[block * blockDim.x * blockDim.y * blockDim.z + thread];
}

__global__ void block_registers(uint32_t* results) {
  uint32_t hash = 0;
  for (const uint32_t value :
       {SPECIAL_XYZ("tid"), SPECIAL_XYZ("ntid"), SPECIAL_XYZ("ctaid"), SPECIAL_XYZ("nctaid"),
        SPECIAL("laneid"), SPECIAL("lanemask_lt"), SPECIAL("dynamic_smem_size")}) {
    hash = mix(hash, value);
  }
  own_word(results) = hash;
}

__global__ void cluster_registers(uint32_t* results) {
  uint32_t hash = __clusterDimIsSpecified();
  for (const uint32_t value :
       {SPECIAL_XYZ("clusterid"), SPECIAL_XYZ("nclusterid"), SPECIAL_XYZ("cluster_ctaid"),
        SPECIAL_XYZ("cluster_nctaid"), SPECIAL("cluster_ctarank"), SPECIAL("cluster_nctarank")}) {
    hash = mix(hash, value);
  }
  own_word(results) = hash;
}

// Their values depend on the moment, but not these facts about them.
__global__ void machine_registers(uint32_t* results) {
  const long long start = clock64();
  const uint32_t in_range =
      SPECIAL("smid") < SPECIAL("nsmid") && SPECIAL("warpid") < SPECIAL("nwarpid");
  while (clock64() - start < 2000) {
  }
  own_word(results) = mix(mix(SPECIAL("nsmid"), SPECIAL("nwarpid") << 8), in_range);
}

__device__ void cluster_sync() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

template <class T>
__device__ T* in_block(T* shared, uint32_t rank) {
  return static_cast<T*>(__cluster_map_shared_rank(shared, rank % __clusterSizeInBlocks()));
}

__global__ void generic_addresses(uint32_t* results) {
  __shared__ uint32_t inbox[64];
  extern __shared__ uint32_t histogram[];
  const uint32_t rank = __clusterRelativeBlockRank();
  const uint32_t value = mix(thread_number());
  histogram[threadIdx.x] = 0;
  cluster_sync();
  in_block(inbox, rank + 1)[63 - threadIdx.x] = value;
  atomicAdd(in_block(histogram, value >> 8) + value % 64, 1);
  cluster_sync();
  const uint32_t* remote = in_block(inbox, threadIdx.x) + threadIdx.x;
  uint32_t hash = mix(*remote, histogram[threadIdx.x]);
  hash = mix(hash, __cluster_query_shared_rank(remote));
  hash = mix(hash, 2 * __isClusterShared(remote) + __isCtaShared(remote));
  results[thread_number()] = hash;
  cluster_sync();  // No block may leave while another reads its memory.
}

__global__ void cluster_addresses(uint32_t* results) {
  __shared__ uint4 cells[64];
  const uint32_t value = mix(thread_number());
  cells[threadIdx.x] = {value, 1, 2, 3};
  const auto own = static_cast<uint32_t>(__cvta_generic_to_shared(&cells[threadIdx.x]));
  const uint32_t next_rank = (__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks();
  uint32_t hash = 0;
  asm volatile(
      R"({
        .reg .b32 remote, a, b, c, d;
        barrier.cluster.arrive.release.aligned;
        mapa.shared::cluster.u32 remote, %1, %2;
        barrier.cluster.wait.acquire.aligned;
        ld.shared::cluster.v4.u32 {a, b, c, d}, [remote];
        st.shared::cluster.u16 [remote + 6], a;
        atom.shared::cluster.max.u32 b, [remote + 8], %3;
        red.shared::cluster.xor.b32 [remote + 12], a;
        getctarank.shared::cluster.u32 c, remote;
        mad.lo.u32 %0, a, b, c;
        barrier.cluster.arrive;
        barrier.cluster.wait;
        ld.shared::cluster.u32 d, [%1 + 4];
        add.u32 %0, %0, d;
      })"
      : "=&r"(hash)
      : "r"(own), "r"(next_rank), "r"(value)
      : "memory");
  results[thread_number()] = mix(mix(hash, cells[threadIdx.x].z), cells[threadIdx.x].w);
}

// The cluster's barrier does not wait for threads, or whole blocks, that have gone.
__global__ void __cluster_dims__(4) early_exits(uint32_t* results) {
  if (__clusterRelativeBlockRank() == 2 || threadIdx.x >= 32) return;
  results[thread_number()] = mix(thread_number());
  cluster_sync();
  results[thread_number() + 32] = results[thread_number() ^ 64];
}

void record_clusters(const char* name, void (*kernel)(uint32_t*), dim3 grid, dim3 cluster,
                     dim3 block) {
  record(name, grid.x * grid.y * grid.z * block.x * block.y * block.z, [&](uint32_t* results) {
    cudaLaunchAttribute shape{};
    shape.id = cudaLaunchAttributeClusterDimension;
    shape.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    const cudaLaunchConfig_t config{grid, block, 256, nullptr, &shape, 1};
    check(cudaLaunchKernelEx(&config, kernel, results));
  });
}

}  // namespace
}  // namespace tilecheck::conformance

int main() {
  using namespace tilecheck::conformance;
  record_clusters("block registers", block_registers, {4, 3, 2}, {2, 1, 1}, {5, 3, 7});
  record_clusters("cluster registers", cluster_registers, {4, 6, 2}, {2, 2, 2}, {3, 2, 1});
  record("cluster registers without clusters", cluster_registers, 5, 3);
  record("machine registers", machine_registers, 3, 64);
  record_clusters("generic addresses, 3 blocks", generic_addresses, 6, 3, 64);
  record_clusters("generic addresses, 8 blocks", generic_addresses, 16, 8, 64);
  record_clusters("cluster addresses", cluster_addresses, 8, 4, 64);
  record_clusters("cluster addresses, 1 block", cluster_addresses, 2, 1, 64);
  record("early exits", early_exits, 8, 64);
}
