// Copies that need no tensor map: cp.async, bulk copies and reductions, st.async and red.async.
#include "tests/conformance/async/device.cuh"
#include "tests/conformance/async/harness.h"

namespace tilecheck::testing {
namespace {

constexpr unsigned buffer_bytes = 8192;
constexpr unsigned blocks = 4;
constexpr unsigned threads = 64;

// Where a form finds things. Addresses in shared memory are those of the thread's own block.
struct Place {
  std::uint8_t* global;  // this block's part
  std::uint32_t source;
  std::uint32_t target;
  std::uint32_t barrier;
  unsigned next;  // a peer's rank
};

// Every form runs in a cluster whose blocks each have a source, a target and an mbarrier that
// expects one arrival from each thread. Afterwards the targets go back to the images.
template <class Form>
__global__ void run_form(Form form, std::uint8_t* global, std::uint8_t* images) {
  __shared__ alignas(128) std::uint8_t shared[2 * buffer_bytes];
  __shared__ std::uint64_t barrier;
  std::uint8_t* image = images + blockIdx.x * sizeof shared;
  block_copy(shared, image, sizeof shared);
  if (threadIdx.x == 0) init_barrier(shared_address(&barrier), threads);
  fence_async_proxy();
  sync_cluster();
  const unsigned bytes = form(Place{global + blockIdx.x * buffer_bytes, shared_address(shared),
                                    shared_address(shared + buffer_bytes), shared_address(&barrier),
                                    (blockIdx.x + 1) % blocks});
  if (bytes != ~0U) arrive_expecting(shared_address(&barrier), threadIdx.x == 0 ? bytes : 0);
  if (!await_phase(shared_address(&barrier), 0)) __trap();
  sync_cluster();
  block_copy(image, shared, sizeof shared);
}

// A form returns the bytes that its block receives through the mbarrier, or this.
constexpr unsigned has_arrived = ~0U;

template <class Form>
void run(const std::string& name, Form form, unsigned width = 1) {
  const DeviceBytes global(edge_values(blocks * buffer_bytes, width, 1));
  const DeviceBytes images(edge_values(2 * blocks * buffer_bytes, width, 2));
  launch_cluster(run_form<Form>, blocks, threads, form, global.data(), images.data());
  Bytes memory = global.read();
  const Bytes shared = images.read();
  memory.insert(memory.end(), shared.begin(), shared.end());
  report(name, memory);
}

#define CP_ASYNC(text, offset, extra)                                                   \
  asm volatile(text ::"r"(p.target + (offset) + 16 * threadIdx.x),                      \
               "l"(p.global + (offset) + 16 * (threadIdx.x * 5 % threads)), "r"(extra), \
               "l"(evict_first)                                                         \
               : "memory")

struct ThreadCopies {
  __device__ unsigned operator()(const Place& p) const {
    CP_ASYNC("cp.async.ca.shared.global [%0], [%1], 4;", 0, 0);
    CP_ASYNC("cp.async.ca.shared::cta.global.L2::64B [%0], [%1], 8;", 8, 0);
    CP_ASYNC("cp.async.cg.shared.global.L2::cache_hint.L2::128B [%0], [%1], 16, %3;", 1024, 0);
    asm volatile("cp.async.commit_group;");
    CP_ASYNC("cp.async.ca.shared.global [%0], [%1], 4, %2;", 2048, threadIdx.x % 5);
    CP_ASYNC("cp.async.ca.shared.global.L2::256B [%0], [%1], 8, %2;", 2056, threadIdx.x % 9);
    CP_ASYNC("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, %3;", 3072,
             threadIdx.x % 17);
    CP_ASYNC("{ .reg .pred p; setp.ne.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], 16, p; }",
             4096, threadIdx.x % 3);
    // With nothing to read, the source may be anywhere.
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(p.target + 5120 + 16 * threadIdx.x),
        "l"(0ULL), "r"(p.next / blocks));
    asm volatile("cp.async.wait_all;" ::: "memory");
    return 0;
  }
};

// Groups belong to threads: odd ones have one more, and each reads what its wait covers.
struct ThreadGroups {
  __device__ unsigned operator()(const Place& p) const {
    CP_ASYNC("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group;", 0, 0);
    CP_ASYNC("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group;", 1024, 0);
    if (threadIdx.x % 2 != 0) asm volatile("cp.async.commit_group;");
    asm volatile(
        "{ .reg .b32 v; cp.async.wait_group 1; ld.shared.b32 v, [%0]; st.shared.b32 [%1], v; }" ::
            "r"(p.target + threadIdx.x % 2 * 1024 + 16 * threadIdx.x),
        "r"(p.source + 4 * threadIdx.x)
        : "memory");
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    return 0;
  }
};

struct ThreadCopiesWithBarrier {
  bool increments;
  __device__ unsigned operator()(const Place& p) const {
    CP_ASYNC("cp.async.cg.shared.global [%0], [%1], 16;", 0, 0);
    if (increments) {
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(p.barrier) : "memory");
      return 0;
    }
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(p.barrier) : "memory");
    return has_arrived;
  }
};

#define TO_BARRIER ".mbarrier::complete_tx::bytes"

// Each thread copies a row of its own length.
struct BulkLoads {
  __device__ unsigned operator()(const Place& p) const {
    const unsigned bytes = 16 + threadIdx.x % 4 * 32;
    const std::uint8_t* from = p.global + 48 * threadIdx.x;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
    asm volatile("cp.async.bulk.shared::cta.global" TO_BARRIER
                 ".L2::cache_hint [%0], [%1], %2, [%3], %4;" ::"r"(p.target + 112 * threadIdx.x),
                 "l"(from), "r"(bytes), "r"(p.barrier), "l"(evict_first)
                 : "memory");
    return threads * 64;
  }
};

struct BulkLoadIntoPeer {
  __device__ unsigned operator()(const Place& p) const {
    if (threadIdx.x != 0) return 0;
    asm volatile("cp.async.bulk.shared::cluster.global" TO_BARRIER
                 " [%0], [%1], 4000, [%2];" ::"r"(in_block(p.target + 16, p.next)),
                 "l"(p.global), "r"(in_block(p.barrier, p.next))
                 : "memory");
    return 4000;
  }
};

// Each block sends to all but the next.
struct BulkMulticast {
  __device__ unsigned operator()(const Place& p) const {
    if (threadIdx.x != 0) return 0;
    asm volatile(
        "cp.async.bulk.shared::cluster.global" TO_BARRIER
        ".multicast::cluster [%0], [%1], 1008, [%2], %3;" ::"r"(p.target + 1024 * blockIdx.x),
        "l"(p.global), "r"(p.barrier), "h"(static_cast<std::uint16_t>(15 ^ 1 << p.next))
        : "memory");
    return 3 * 1008;
  }
};

// Once its source has been read, a thread may overwrite it.
struct BulkStores {
  __device__ unsigned operator()(const Place& p) const {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 96; cp.async.bulk.commit_group;"
        "cp.async.bulk.wait_group.read 0; st.shared.u32 [%1], 7;" ::"l"(p.global +
                                                                        128 * threadIdx.x),
        "r"(p.source + 112 * threadIdx.x)
        : "memory");
    return 0;
  }
};

struct RemoteArrivals {
  __device__ unsigned operator()(const Place& p) const {
    asm volatile(
        "mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [%0], 3;"
        "mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%0], 8;"
        "st.shared::cluster.u32 [%1], %2;"
        "mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [%0], 5;" ::"r"(
            in_block(p.barrier, p.next)),
        "r"(in_block(p.target + 4 * threadIdx.x, p.next)), "r"(blockIdx.x)
        : "memory");
    return has_arrived;
  }
};

// The rest differ only in their text.
#define FORM(name, text, width, body)                             \
  struct name {                                                   \
    __device__ unsigned operator()(const Place& p) const { body } \
    static void run_it() { run(text, name{}, width); }            \
  };
#define TO_PEER(name, text, width)                                                     \
  FORM(name, text, width, if (threadIdx.x != 0) return 0;                              \
       asm volatile(text " [%0], [%1], 8192, [%2];" ::"r"(in_block(p.target, p.next)), \
                    "r"(p.source), "r"(in_block(p.barrier, p.next)) : "memory");       \
       return buffer_bytes;)
#define PEER_REDUCTION(op, type, width) \
  TO_PEER(Peer_##op##_##type,           \
          "cp.reduce.async.bulk.shared::cluster.shared::cta" TO_BARRIER "." #op "." #type, width)
#define GLOBAL_REDUCTION(op, type, width, flags)                                              \
  FORM(Global_##op##_##type, "cp.reduce.async.bulk.global " #op "." #type, width,             \
       if (threadIdx.x != 0) return 0;                                                        \
       asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." #op flags "." #type \
                    " [%0], [%1], 8192;" ::"l"(p.global),                                     \
                    "r"(p.source) : "memory");                                                \
       await_bulk_stores(); return 0;)
#define FROM_REGISTERS(name, text, type, values, bytes, width)                                \
  FORM(name, text type, width,                                                                \
       asm volatile(                                                                          \
           "{ .reg .b32 a, b, c, d; .reg .b64 x, y; ld.shared.v4.b32 {a, b, c, d}, [%1];"     \
           "mov.b64 x, {a, b}; mov.b64 y, {c, d};" text ".shared::cluster" TO_BARRIER type    \
           " [%0], " values ", [%2]; }" ::"r"(in_block(p.target + 16 * threadIdx.x, p.next)), \
           "r"(p.source + 16 * threadIdx.x), "r"(in_block(p.barrier, p.next)) : "memory");    \
       return threads * (bytes);)
#define REGISTER_REDUCTION(op, type, width)                                              \
  FROM_REGISTERS(Register_##op##_##type, "red.async.relaxed.cluster", "." #op "." #type, \
                 VALUE_##width, width, width)
#define VALUE_4 "a"
#define VALUE_8 "x"

// clang-format off
#define SHARED_REDUCTIONS(X) \
  X(add, u32, 4) X(add, s32, 4) X(add, u64, 8) X(min, u32, 4) X(min, s32, 4) X(max, u32, 4) \
  X(max, s32, 4) X(inc, u32, 4) X(dec, u32, 4) X(and, b32, 4) X(or, b32, 4) X(xor, b32, 4)
#define GLOBAL_REDUCTIONS(X) \
  X(add, u32, 4, "") X(add, s32, 4, "") X(add, u64, 8, "") X(add, f32, 4, "") X(add, f64, 8, "") \
  X(add, f16, 2, ".noftz") X(add, bf16, 2, ".noftz") X(inc, u32, 4, "") X(dec, u32, 4, "") \
  X(min, u32, 4, "") X(min, s32, 4, "") X(min, u64, 8, "") X(min, s64, 8, "") X(min, f16, 2, "") \
  X(min, bf16, 2, "") X(max, u32, 4, "") X(max, s32, 4, "") X(max, u64, 8, "") X(max, s64, 8, "") \
  X(max, f16, 2, "") X(max, bf16, 2, "") X(and, b32, 4, "") X(or, b32, 4, "") X(xor, b32, 4, "") \
  X(and, b64, 8, "") X(or, b64, 8, "") X(xor, b64, 8, "")
// clang-format on

TO_PEER(PeerCopy, "cp.async.bulk.shared::cluster.shared::cta" TO_BARRIER, 1)
FROM_REGISTERS(StoreWord, "st.async", ".b32", "a", 4, 1)
FROM_REGISTERS(StorePair, "st.async.weak", ".v2.f32", "{a, b}", 8, 1)
FROM_REGISTERS(StoreFour, "st.async", ".v4.u32", "{a, b, c, d}", 16, 1)
FROM_REGISTERS(StoreLong, "st.async", ".s64", "x", 8, 1)
FROM_REGISTERS(StoreLongPair, "st.async", ".v2.f64", "{x, y}", 16, 1)
SHARED_REDUCTIONS(PEER_REDUCTION)
SHARED_REDUCTIONS(REGISTER_REDUCTION)
GLOBAL_REDUCTIONS(GLOBAL_REDUCTION)

void run_all() {
  run("cp.async", ThreadCopies{});
  run("cp.async groups", ThreadGroups{});
  run("cp.async.mbarrier.arrive", ThreadCopiesWithBarrier{true});
  run("cp.async.mbarrier.arrive.noinc", ThreadCopiesWithBarrier{false});
  run("bulk loads", BulkLoads{});
  run("bulk load into a peer", BulkLoadIntoPeer{});
  run("bulk multicast", BulkMulticast{});
  run("bulk stores", BulkStores{});
  run("remote arrivals", RemoteArrivals{});
  PeerCopy::run_it();
  StoreWord::run_it();
  StorePair::run_it();
  StoreFour::run_it();
  StoreLong::run_it();
  StoreLongPair::run_it();
#define RUN_SHARED(op, type, width) \
  Peer_##op##_##type::run_it();     \
  Register_##op##_##type::run_it();
#define RUN_GLOBAL(op, type, width, flags) Global_##op##_##type::run_it();
  SHARED_REDUCTIONS(RUN_SHARED)
  GLOBAL_REDUCTIONS(RUN_GLOBAL)
}

}  // namespace
}  // namespace tilecheck::testing

int main() { tilecheck::testing::run_all(); }
