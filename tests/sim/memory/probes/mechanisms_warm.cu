// What one launch or copy leaves in L2 for the next. The model was fitted on these.
#include <initializer_list>
#include <vector>

#include "tests/sim/memory/probes/probe.cuh"

int main() {
  const Buffer<float4> other(64 * mib);
  const auto read = [](const Buffer<float4>& data, const char* name, unsigned size) {
    read_all<float4><<<data.blocks(), block_threads>>>(data);
    label(name, size);
  };
  for (const unsigned size : {8, 24, 40}) {
    const Buffer<float4> data(size * mib);
    read(other, "read other data, before MiB", size);
    write_all<float4><<<data.blocks(), block_threads>>>(data);
    label("write, MiB", size);
    read(data, "read what was written, MiB", size);
    read(data, "read again, MiB", size);
  }
  constexpr unsigned size = 12;
  const Buffer<float4> data(size * mib);
  const std::vector<char> host(size * mib);
  read(other, "read other data, before MiB", size);
  cudaMemcpy(data, host.data(), host.size(), cudaMemcpyHostToDevice);
  read(data, "read an upload, MiB", size);
  read(other, "read other data, before MiB", size);
  cudaMemset(data, 1, size * mib);
  read(data, "read a fill, MiB", size);
}
