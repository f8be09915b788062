// What the files of the driver API share. Each call's contract is in NVIDIA's cuda.h.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/runtime/core/entry.h"
#include "sim/runtime/core/ordering.h"

namespace tilecheck::runtime {

inline void check_device(CUdevice device) { require(device == 0, CUDA_ERROR_INVALID_DEVICE); }

inline constexpr std::uint64_t pitch_alignment = 512;

inline std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

template <class T>
std::span<T> list_of(T* first, std::size_t count) {
  require(count == 0 || first != nullptr);
  return {first, count};
}

Graph& graph_holding(Device& device, CUgraphNode node);

inline HostCall host_call_of(const CUDA_HOST_NODE_PARAMS& call) {
  require(call.fn != nullptr);
  return {[call] { call.fn(call.userData); }};
}

// Each checks its argument as a submission of it would.
Copy copy_of(const Machine& machine, const CUDA_MEMCPY3D& copy);
Fill fill_of(const Machine& machine, const CUDA_MEMSET_NODE_PARAMS& fill);

}  // namespace tilecheck::runtime
