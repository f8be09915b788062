// Usage: forgotten_waits faulty|mended
// Kernels that leave out a wait, and their mended twins. Prints whether each result is right or
// wrong. Each moves 32 values from `in` to `out` through shared memory.
#include <string_view>

#include "tests/conformance/async/device.cuh"
#include "tests/conformance/async/harness.h"

namespace tilecheck::testing {
namespace {

struct Scene {
  const uint4* in;
  uint4* out;
  uint4* scratch;
  bool mended;
};
constexpr unsigned bytes = 32 * sizeof(uint4);

__shared__ uint4 tile[32];
__shared__ std::uint64_t barrier;

__device__ void prepare(unsigned arrivals) {
  tile[threadIdx.x] = {};
  if (threadIdx.x == 0) init_barrier(shared_address(&barrier), arrivals);
  fence_async_proxy();
  __syncthreads();
}

__device__ void copy_own_value(const Scene& s) {
  asm volatile(
      "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(tile + threadIdx.x)),
      "l"(s.in + threadIdx.x)
      : "memory");
}

__device__ void load_halves(const Scene& s, unsigned expected_bytes) {
  if (threadIdx.x != 0) return;
  arrive_expecting(shared_address(&barrier), expected_bytes);
  for (const unsigned first : {0, 16}) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, "
        "[%2];" ::"r"(shared_address(tile + first)),
        "l"(s.in + first), "r"(shared_address(&barrier))
        : "memory");
  }
}

__device__ void store_own_value(const Scene& s, uint4* target) {
  tile[threadIdx.x] = s.in[threadIdx.x];
  fence_async_proxy();
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16; cp.async.bulk.commit_group;" ::
          "l"(target + threadIdx.x),
      "r"(shared_address(tile + threadIdx.x))
      : "memory");
}

__device__ void use_tile(const Scene& s) { s.out[threadIdx.x] = tile[threadIdx.x]; }

__global__ void copy_never_committed(Scene s) {
  prepare(1);
  copy_own_value(s);
  if (s.mended) asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.wait_group 0;" ::: "memory");
  use_tile(s);
}

__global__ void one_group_too_many_left_pending(Scene s) {
  prepare(1);
  copy_own_value(s);
  asm volatile("cp.async.commit_group;");
  if (s.mended) asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  use_tile(s);
}

__global__ void plain_arrival_after_a_copy(Scene s) {
  prepare(32);
  copy_own_value(s);
  if (s.mended) {
    asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(shared_address(&barrier)));
  }
  arrive_expecting(shared_address(&barrier), 0);
  await_phase(shared_address(&barrier), 0);
  use_tile(s);
}

__global__ void block_barrier_after_a_bulk_load(Scene s) {
  prepare(1);
  load_halves(s, bytes);
  __syncthreads();
  if (s.mended) await_phase(shared_address(&barrier), 0);
  use_tile(s);
}

__global__ void wrong_parity(Scene s) {
  prepare(1);
  load_halves(s, bytes);
  await_phase(shared_address(&barrier), s.mended ? 0 : 1);
  use_tile(s);
}

__global__ void too_few_bytes_expected(Scene s) {
  prepare(1);
  load_halves(s, s.mended ? bytes : bytes / 2);
  await_phase(shared_address(&barrier), 0);
  use_tile(s);
}

__global__ void source_overwritten_under_a_store(Scene s) {
  store_own_value(s, s.out);
  if (s.mended) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  tile[threadIdx.x] = {};
  await_bulk_stores();
}

__global__ void target_read_after_only_the_source_was(Scene s) {
  store_own_value(s, s.scratch);
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  if (s.mended) await_bulk_stores();
  s.out[threadIdx.x] = s.scratch[threadIdx.x];
}

void run(const char* name, void (*kernel)(Scene), bool mended) {
  const Bytes values = random_bytes(bytes, 1);
  const DeviceBytes in(values);
  const DeviceBytes out(background(bytes));
  const DeviceBytes scratch(background(bytes));
  kernel<<<1, 32>>>({in.data<uint4>(), out.data<uint4>(), scratch.data<uint4>(), mended});
  std::printf("%s %s\n", name, out.read() == values ? "right" : "wrong");
}

}  // namespace
}  // namespace tilecheck::testing

int main(int count, char** arguments) {
  using namespace tilecheck::testing;
  const bool mended = count > 1 && std::string_view(arguments[1]) == "mended";
#define RUN(kernel) run(#kernel, kernel, mended)
  RUN(copy_never_committed);
  RUN(one_group_too_many_left_pending);
  RUN(plain_arrival_after_a_copy);
  RUN(block_barrier_after_a_bulk_load);
  RUN(wrong_parity);
  RUN(too_few_bytes_expected);
  RUN(source_overwritten_under_a_store);
  RUN(target_read_after_only_the_source_was);
}
