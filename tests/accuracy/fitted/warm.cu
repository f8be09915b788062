// What one launch or copy leaves in L2 for the next.
#include "tests/accuracy/support/probe.cuh"

namespace {

__global__ void read_in_order(const float4* data, bool backwards) {
  use(total(data[thread_index(backwards)]));
}

void read(const float4* data, unsigned size, bool backwards, const std::string& what) {
  read_in_order<<<size * blocks_per_mib, block_threads>>>(data, backwards);
  label((what + (backwards ? " backwards, MiB" : ", MiB")).c_str(), size);
}

void probe_launches(unsigned size, bool backwards) {
  float4* const data = fresh<float4>(size * mib);
  write_all<float4><<<size * blocks_per_mib, block_threads>>>(data);
  label("write, MiB", size);
  read(data, size, backwards, "read what was written");
  read(data, size, false, "read again");
}

void probe_chain(unsigned size, bool backwards) {
  float4* const from = fresh<float4>(size * mib);
  float4* const to = fresh<float4>(size * mib);
  copy_all<float4><<<size * blocks_per_mib, block_threads>>>(from, to);
  label("copy, MiB", size);
  read(to, size, backwards, "read a kernel's copy");
}

void probe_copies(unsigned size) {
  const unsigned bytes = size * mib;
  std::vector<char> host(bytes, 1);
  float4* const uploaded = fresh<float4>(bytes);
  cudaMemcpy(uploaded, host.data(), bytes, cudaMemcpyHostToDevice);
  read(uploaded, size, true, "read an upload");
  float4* const filled = fresh<float4>(bytes);
  cudaMemset(filled, 1, bytes);
  read(filled, size, true, "read a fill");
  float4* const copy = fresh<float4>(bytes);
  cudaMemcpy(copy, fresh<float4>(bytes), bytes, cudaMemcpyDeviceToDevice);
  read(copy, size, true, "read a copy");
  float4* const downloaded = fresh<float4>(bytes);
  cudaMemcpy(host.data(), downloaded, bytes, cudaMemcpyDeviceToHost);
  read(downloaded, size, true, "read a download");
}

const Group launches("warm_launches", [] {
  read(fresh<float4>(64 * mib), 64, false, "setup");
  for (const unsigned size : {8, 24, 30, 36, 44}) probe_launches(size, false);
  for (const unsigned size : {36, 72}) probe_launches(size, true);
  for (const unsigned size : {10, 18, 26}) probe_chain(size, false);
  for (const unsigned size : {26, 56}) probe_chain(size, true);
});

const Group copies("warm_copies", [] {
  read(fresh<float4>(64 * mib), 64, false, "setup");
  for (const unsigned size : {2, 12, 48}) probe_copies(size);
});

}  // namespace
