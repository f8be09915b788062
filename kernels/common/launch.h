// Launching a kernel, with the attributes that <<<...>>> cannot give.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tilecheck::kernels {

struct LaunchShape {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  int cluster = 1;
  // The kernel may start before the previous one ends, and must call wait_for_previous_kernel().
  bool starts_early = false;
};

// These throw std::runtime_error if CUDA fails. `name` is for its message.
void launch_untyped(const char* name, const void* kernel, const LaunchShape& shape,
                    cudaStream_t stream, void** parameters);

template <class Operands>
void launch(const char* name, void (*kernel)(Operands), const LaunchShape& shape,
            cudaStream_t stream, std::type_identity_t<Operands> operands) {
  void* parameters[] = {&operands};
  launch_untyped(name, reinterpret_cast<const void*>(kernel), shape, stream, parameters);
}

// Of the current device.
int sm_count();

}  // namespace tilecheck::kernels
