// For a framework whose own operators are computed on the host, as the pytest plugin computes
// PyTorch's. These calls give such an operator what a kernel would have: the device's memory, a
// place in stream order, and the shadows of undefined values.
//
// They are internal, and python/tilecheck/_torch/device.py repeats their declarations.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

extern "C" {

// The elements of a strided tensor, as runs of adjacent bytes. Steps are in bytes, outermost first.
struct TilecheckOperand {
  std::uint64_t address;
  std::uint64_t element_bytes;
  std::uint64_t run_bytes;
  std::size_t rank;
  const std::uint64_t* counts;
  const std::uint64_t* steps;
};

// An operator, and the line of the program that called it. `file` may be null.
struct TilecheckCaller {
  const char* name;
  const char* file;
  std::uint32_t line;
};

// Computes a captured operator when its graph is launched. Returns null, or why it failed.
using TilecheckReplay = const char* (*)(std::uint64_t key);

// See Machine::hosts_framework.
CUresult tilecheck_host_framework();
// Fails if a kernel has trapped since the host last waited.
CUresult tilecheck_operator_may_run();
// The first `reads` of the `count` operands are read, and the rest written. Without `replay`, the
// host has computed the operator already.
CUresult tilecheck_submit_operator(CUstream stream, const char* name,
                                   const TilecheckOperand* operands, std::size_t reads,
                                   std::size_t count, TilecheckReplay replay, std::uint64_t key);
CUresult tilecheck_host_storage(const char* name, std::uint64_t address, std::uint64_t bytes,
                                void** storage);

// A state stands for each element, in the order of the runs. It is 0 if the element is defined, and
// otherwise (1 + Grade) << 28 with the origin below, so that the greater of two is the worse.
CUresult tilecheck_is_defined(const TilecheckOperand* operand, bool* defined);
// `states` starts as zeros. The caller becomes the origin of what was never written.
CUresult tilecheck_read_states(const TilecheckCaller* caller, const TilecheckOperand* operand,
                               std::int32_t* states);
// Null defines every element.
CUresult tilecheck_write_states(const TilecheckOperand* operand, const std::int32_t* states);
// A finding: the caller has used a value of this state for `what`.
CUresult tilecheck_report_state(const TilecheckCaller* caller, std::int32_t state,
                                const char* what);
// Sets those of `bits` that are undefined in each byte, and counts the bytes.
CUresult tilecheck_poison_undefined(const TilecheckOperand* operand, std::uint8_t bits,
                                    std::uint64_t* bytes);

}  // extern "C"
