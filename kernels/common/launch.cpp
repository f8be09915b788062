#include "kernels/common/launch.h"

#include "kernels/common/checks.h"

namespace tilecheck::kernels {

void launch_untyped(const char* name, const void* kernel, const LaunchShape& shape,
                    cudaStream_t stream, void** parameters) {
  const std::string action = std::string("launching ") + name;
  if (shape.blocks > INT32_MAX) throw std::runtime_error(action + ": it needs 2^31 blocks or more");
  if (shape.shared_bytes > 0) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shape.shared_bytes)),
               action);
  }

  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{.gridDim = dim3(shape.blocks),
                            .blockDim = dim3(shape.threads),
                            .dynamicSmemBytes = shape.shared_bytes,
                            .stream = stream,
                            .attrs = attributes,
                            .numAttrs = 0};
  if (shape.cluster > 1) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
  }
  if (shape.starts_early) {
    cudaLaunchAttribute& early = attributes[config.numAttrs++];
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
  }
  check_cuda(cudaLaunchKernelExC(&config, kernel, parameters), action);
}

int sm_count() {
  int device = 0;
  int count = 0;
  check_cuda(cudaGetDevice(&device), "finding the current device");
  check_cuda(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device),
             "counting the device's SMs");
  return count;
}

}  // namespace tilecheck::kernels
