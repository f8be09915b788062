// How Python's calls reach the device.
#pragma once

#include <exception>

#include "sim/runtime/core/entry.h"
#include "sim/runtime/core/error.h"

namespace tilecheck::python {

// What fails as a CUDA call would is reported, and gives a status. A wrong argument, which is a
// std::invalid_argument, is thrown on to Python.
inline CUresult with_device(runtime::Needs needs, runtime::CallBody body) {
  std::exception_ptr wrong_argument;
  const CUresult status = runtime::enter(runtime::unnamed_call, needs, runtime::Setup::implicit,
                                         [&](runtime::Device& device) {
                                           try {
                                             body(device);
                                           } catch (const std::invalid_argument&) {
                                             wrong_argument = std::current_exception();
                                           }
                                         });
  if (wrong_argument) std::rethrow_exception(wrong_argument);
  return status;
}

struct CudaError : std::runtime_error {
  explicit CudaError(CUresult status);
};

inline void check(CUresult status) {
  if (status != CUDA_SUCCESS) throw CudaError(status);
}

// For what is not a GPU's work, and so goes on after a trap.
inline void manage(runtime::CallBody body) { check(with_device(runtime::Needs::nothing, body)); }
inline void work(runtime::CallBody body) { check(with_device(runtime::Needs::context, body)); }

}  // namespace tilecheck::python
