// What the adapters for CUDA 12 share.
#pragma once

#include <cuda.h>

#include "sim/runtime/core/per_thread_stream.h"

// Defines the _ptsz twin of a call that CUDA 13's headers no longer declare.
#define TILECHECK_PER_THREAD(Status, name, parameters, arguments) \
  Status name##_ptsz parameters {                                 \
    const tilecheck::runtime::PerThreadDefaultStream scope;       \
    return name arguments;                                        \
  }

namespace tilecheck::runtime::cuda12 {

// The last release's, whose calls include all the earlier ones'.
inline constexpr int runtime_version = 12090;
inline constexpr int cublas_version = 120901;

// CUDA 12 names a place of managed memory by a device's number.
template <class Location>
Location location_of(int ordinal) {
  const CUmemLocationType type =
      ordinal == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
  return {static_cast<decltype(Location::type)>(type), ordinal};
}

}  // namespace tilecheck::runtime::cuda12
