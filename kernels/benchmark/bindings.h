// Calls any operator with arguments given by name, for the benchmark and the Python package. The
// names are those of the manifests. It is not a public interface.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace tilecheck::kernels {

// A tensor, with its type as `text`; an option, with its value; or the workspace, a vector of
// bytes.
struct NamedArgument {
  const char* name;
  const char* text;
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
  const std::int64_t* strides;
};

// Returns the bytes of workspace that the call needs, or -1 and a message in `error`.
extern "C" std::int64_t call_operator(const char* name, const NamedArgument* arguments,
                                      std::size_t count, bool launches, cudaStream_t stream,
                                      char* error, std::size_t error_size);

}  // namespace tilecheck::kernels
