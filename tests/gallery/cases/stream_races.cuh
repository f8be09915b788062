// Races between launches, and with copies.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

template <class... Parameters, class... Arguments>
void launch_dependent(void (*kernel)(Parameters...), cudaStream_t stream,
                      const Arguments&... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 64, 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, kernel, static_cast<Parameters>(arguments)...);
}

// == streams_without_an_event: race
// One stream reads what another writes.
__global__ void produce(int* data) {
  data[threadIdx.x] = threadIdx.x;  // <-
}
__global__ void double_into(const int* data, int* out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // <-
}
PAIR(streams_without_an_event) {
  const Array<int> data(64, all(0)), out(64);
  const Stream first, second;
  produce<<<1, 64, 0, first>>>(data);
  if (Mended) second.wait_for(first);
  double_into<<<1, 64, 0, second>>>(data, out);
  return out.holds([](int i) { return 2 * i; });
}

// == shared_workspace: race
// Two calls on different streams use one workspace.
__global__ void reverse_through(int* workspace, int* out, int base) {
  workspace[threadIdx.x] = base + threadIdx.x;  // <-
  __syncthreads();
  out[threadIdx.x] = workspace[63 - threadIdx.x];  // <- perhaps
}
PAIR(shared_workspace) {
  const Array<int> workspace(128), out(128);
  const Stream first, second;
  reverse_through<<<1, 64, 0, first>>>(workspace, out, 64);
  reverse_through<<<1, 64, 0, second>>>(workspace + (Mended ? 64 : 0), out + 64, 0);
  return out.holds([](int i) { return 127 - i; });
}

// == copy_overtakes_a_kernel: race
// `cudaMemcpy` does not wait for a non-blocking stream.
__global__ void answer(int* out) {
  *out = 42;  // <-
}
PAIR(copy_overtakes_a_kernel) {
  const Array<int> out(1, all(0));
  const Stream stream;
  answer<<<1, 1, 0, stream>>>(out);
  if (Mended) cudaStreamSynchronize(stream);
  int result = 0;
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return cudaDeviceSynchronize() == cudaSuccess && result == 42;
}

// == memset_on_another_stream: race
// A counter is cleared on the default stream, and used on a non-blocking one.
__global__ void tally(int* counter) {
  atomicAdd(counter, 1);  // <-
}
PAIR(memset_on_another_stream) {
  const Array<int> counter(1, all(7));
  const Stream stream;
  cudaMemsetAsync(counter, 0, sizeof(int), Mended ? stream : cudaStream_t{});
  tally<<<1, 64, 0, stream>>>(counter);
  return counter.holds(all(64));
}

// == dependent_reads_early: race
// A programmatic dependent launch loads its input before `griddepcontrol.wait`.
__global__ void compute_scales(int* scales) {
  cudaTriggerProgrammaticLaunchCompletion();
  scales[threadIdx.x] = threadIdx.x;  // <-
}
template <bool Mended>
__global__ void apply_scales(const int* scales, int* out) {
  if (Mended) cudaGridDependencySynchronize();
  const int scale = scales[threadIdx.x];  // <-
  if (!Mended) cudaGridDependencySynchronize();
  out[threadIdx.x] = scale;
}
PAIR(dependent_reads_early) {
  const Array<int> scales(64, all(0)), out(64);
  const Stream stream;
  compute_scales<<<1, 64, 0, stream>>>(scales);
  launch_dependent(apply_scales<Mended>, stream, scales, out);
  return out.holds(own_index);
}

// == dependent_writes_early: race
// A programmatic dependent launch clears a buffer that its predecessor still reads.
__global__ void drain(const int* buffer, int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  out[threadIdx.x] = buffer[threadIdx.x];  // <-
}
template <bool Mended>
__global__ void clear_for_reuse(int* buffer) {
  if (Mended) cudaGridDependencySynchronize();
  buffer[threadIdx.x] = -1;  // <-
}
PAIR(dependent_writes_early) {
  const Array<int> buffer(64, own_index), out(64);
  const Stream stream;
  drain<<<1, 64, 0, stream>>>(buffer, out);
  launch_dependent(clear_for_reuse<Mended>, stream, buffer);
  return out.holds(own_index);
}

}  // namespace tilecheck::gallery
