// How a CUDA call fails. entry.h turns the exception into a status and a line of the report.
#pragma once

#include <cuda.h>

#include <exception>
#include <string>
#include <variant>

#include "sim/check/finding.h"
#include "sim/check/record.h"

namespace tilecheck::runtime {

struct Error : std::exception {
  CUresult status = CUDA_ERROR_UNKNOWN;  // the runtime API numbers its errors alike
  std::variant<std::monostate, check::Finding, check::Obstacle> report;
};

using Cause = check::Obstacle::Cause;

// An error that programs ask about and handle, and so is not reported.
[[noreturn]] void fail(CUresult status);
// A fault, reported even if the program drops the status.
[[noreturn]] void fail(CUresult status, check::Kind kind, std::string message,
                       std::string kernel = {});
// Something that the simulator cannot run.
[[noreturn]] void refuse(CUresult status, Cause cause, std::string message);
[[noreturn]] void unsupported(const std::string& what);

inline void require(bool condition, CUresult status = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) fail(status);
}

// For a call that is made of other calls.
inline void pass_on(CUresult status) { require(status == CUDA_SUCCESS, status); }

// What an argument points at, which must be something.
template <class T>
T& checked(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class T, class Value>
void store_if_wanted(T* pointer, const Value& value) {
  if (pointer != nullptr) *pointer = value;
}

}  // namespace tilecheck::runtime
