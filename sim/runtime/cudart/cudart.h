// What the files of the runtime API share. Like the real one, it is a layer on the driver API, and
// each call's contract is in NVIDIA's cuda_runtime_api.h.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>

#include "sim/runtime/core/entry.h"

namespace tilecheck::runtime {

// Starts the driver and the primary context if need be, and keeps a failure for cudaGetLastError.
cudaError_t runtime_call(Needs needs, CallBody body, const char* name = __builtin_FUNCTION());

// The same, for a body that ends in a call of the driver API.
template <class Body>
cudaError_t forward(Needs needs, Body body, const char* name = __builtin_FUNCTION()) {
  return runtime_call(needs, [&](Device&) { pass_on(body()); }, name);
}
template <class Body>
cudaError_t forward(Body body, const char* name = __builtin_FUNCTION()) {
  return forward(Needs::context, body, name);
}

inline void require(bool condition, cudaError_t error) {
  require(condition, static_cast<CUresult>(error));
}

// The two APIs have twin enums and structs, which NVIDIA keeps alike.
template <class DriverType, class RuntimeType>
DriverType* twin(RuntimeType* pointer) {
  static_assert(sizeof(DriverType) == sizeof(RuntimeType));
  return reinterpret_cast<DriverType*>(pointer);
}

// A kernel is named by its host stub, or by a handle of the driver's.
CUfunction function_named(const void* kernel);
// The host stub, or the handle if there is none.
const void* name_of_function(CUfunction function);

// The device address of part of a variable, which is named by its host shadow.
void* symbol_address(const void* symbol, std::size_t offset, std::size_t bytes);
std::size_t symbol_bytes(const void* symbol);

CUDA_MEMCPY3D box_copy(const cudaMemcpy3DParms& copy);
CUDA_MEMCPY3D line_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);

}  // namespace tilecheck::runtime
