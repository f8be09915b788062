// Uses the control header. Each argument is one thing to do.
#include <tilecheck/control.h>

#include <cinttypes>
#include <cstdio>
#include <string>

namespace {

namespace control = tilecheck::control;

__global__ void poke(float* data, std::int64_t index) { data[index] = 1; }  // the store

__global__ void peek(const float* data, std::int64_t index, float* out) { *out = data[index]; }

__global__ void square(const float* value, float* out) { *out = *value * *value; }

__global__ void copy(const float* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }

__global__ void choose(const float* even, const float* odd, float* out) {
  out[threadIdx.x] = (threadIdx.x % 2 == 0 ? even : odd)[3];
}

__global__ void peek_shared(int index, float* out) {
  __shared__ volatile float tile[32];
  tile[threadIdx.x] = 0;
  *out = tile[index];
}

__global__ void store_in_bulk(float* to, int bytes) {
  __shared__ alignas(16) float tile[16];
  for (float& value : tile) value = 1;
  asm volatile(
      "fence.proxy.async;"
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(to),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))), "r"(bytes)
      : "memory");
}

__global__ void take_turns(int* next, int* order) { order[atomicAdd(next, 1)] = blockIdx.x; }

__global__ void sum(float* total) { atomicAdd(total, 1.0F / (1 + blockIdx.x)); }  // the sum

__global__ void collide(int* word) {
  if (blockIdx.x == 0) word[0] = 1;        // the first of a race
  if (blockIdx.x == 1) word[1] = word[0];  // the second of a race
}

template <class T>
T* zeroed(std::size_t count) {
  T* data = nullptr;
  cudaMalloc(&data, count * sizeof(T));
  cudaMemset(data, 0, count * sizeof(T));
  return data;
}

void print(const char* title, const control::Access& access) {
  std::printf("%s line %u block %u lanes %x\n", title,
              access.locations.empty() ? 0 : access.locations.front().line, access.block[0],
              access.lanes);
}

void print_findings() {
  for (const control::Finding& finding : control::findings()) {
    std::printf("%s '%s' %" PRId64 "\n", finding.kind.c_str(), finding.tensor.c_str(),
                finding.offset);
    print("access", finding);
    if (finding.other) print("other", *finding.other);
  }
}

void print_traffic(const control::Traffic& traffic) {
  std::printf("read %" PRIu64 " written %" PRIu64 "\n", traffic.bytes_read, traffic.bytes_written);
  if (traffic.last_write) print("write", *traffic.last_write);
}

void print_order_of_blocks() {
  int* order = zeroed<int>(9);
  take_turns<<<8, 1>>>(order + 8, order);
  int host[8];
  cudaMemcpy(host, order, sizeof host, cudaMemcpyDeviceToHost);
  for (const int block : host) std::printf("%d", block);
  std::puts("");
}

void print_sm_count() {
  int count = 0;
  cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
  std::printf("%d SMs\n", count);
}

void misuse_freed_memory(const std::string& action, float* out) {
  float* data = nullptr;
  if (action.ends_with("managed")) {
    cudaMallocManaged(&data, 4);
  } else {
    cudaMalloc(&data, 4);
  }
  cudaFree(data);
  if (action.starts_with("stale-free")) cudaFree(data);
  if (action.starts_with("stale-copy")) cudaMemcpy(out, data, 4, cudaMemcpyDefault);
  if (action.starts_with("stale-load")) peek<<<1, 1>>>(data, 0, out);
}

// `x` lies 64 elements into an arena of 1024.
void perform(const std::string& action, std::int64_t number, float* x, float* out) {
  if (action == "name") control::name_tensor("x", x, 40 * sizeof *x);
  if (action == "bound") control::bound_tensor("x", x, {.extents = {4, 6}, .strides = {8, 1}});
  if (action == "pad") control::bound_tensor("x", x, {.extents = {4}, .bytes = 32});
  if (action == "freeze") control::bound_tensor("x", x, {.extents = {8}, .read_only = true});
  if (action == "interleave") control::bound_tensor("y", x + 6, {{4, 2}, {8, 1}});
  if (action == "adjoin") control::bound_tensor("z", x + 30, {{34}});
  if (action == "overlap") control::bound_tensor("x", x, {{4, 6}, {5, 1}});
  if (action == "oversize") control::bound_tensor("x", x, {{1000}});
  if (action == "forget") control::forget_tensor(x);
  if (action == "undefine") control::mark_undefined(x, sizeof *x);
  if (action == "watch") control::watch(x + 3, 2 * sizeof *x);
  if (action == "traffic") print_traffic(control::traffic("x"));
  if (action == "watched") print_traffic(control::traffic(x + 3, 2 * sizeof *x));
  if (action == "findings") print_findings();
  if (action == "seed") control::set_seed(number);
  if (action == "sms") control::set_sm_count(number);
  if (action == "last") control::run_only_last_blocks(number);
  if (action == "determinism") control::require_determinism();

  if (action == "poke") poke<<<1, 1>>>(x, number);
  if (action == "peek") peek<<<1, 1>>>(x, number, out);
  if (action == "peek-arena") peek<<<1, 1>>>(x - 64, number, out);
  if (action == "peek-shared") peek_shared<<<1, 1>>>(static_cast<int>(number), out);
  if (action == "peek-host") peek<<<1, 1>>>(reinterpret_cast<float*>(&number), 0, out);
  if (action == "square") square<<<1, 1>>>(x + number, out);
  if (action == "move") copy<<<1, number>>>(x, x + 30);
  if (action == "choose") choose<<<1, 2>>>(x, x + 30, out);
  if (action == "read") copy<<<1, number>>>(x, out);
  if (action == "write") copy<<<1, number>>>(out, x);
  if (action == "bulk") store_in_bulk<<<1, 1>>>(x, static_cast<int>(number));
  if (action == "sum") sum<<<8, 1>>>(out);
  if (action == "race") collide<<<2, 1>>>(reinterpret_cast<int*>(x));
  if (action == "fetch") cudaMemcpy(&number, out, sizeof *out, cudaMemcpyDeviceToHost);
  if (action == "order") print_order_of_blocks();
  if (action == "count-sms") print_sm_count();
  if (action.starts_with("stale-")) misuse_freed_memory(action, out);
  cudaDeviceSynchronize();
}

}  // namespace

int main(int argc, char** argv) {
  float* arena = zeroed<float>(1024);
  float* out = zeroed<float>(64);
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const std::size_t colon = word.find(':');
    perform(word.substr(0, colon), colon != word.npos ? std::stoll(word.substr(colon + 1)) : 0,
            arena + 64, out);
  }
}
