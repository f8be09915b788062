#include "sim/runtime/core/error.h"

#include <utility>

namespace tilecheck::runtime {
namespace {

Error error_of(CUresult status, decltype(Error::report) report) {
  Error error;
  error.status = status;
  error.report = std::move(report);
  return error;
}

}  // namespace

void fail(CUresult status) { throw error_of(status, {}); }

void fail(CUresult status, check::Kind kind, std::string message, std::string kernel) {
  throw error_of(
      status,
      check::Finding{.kind = kind, .message = std::move(message), .kernel = std::move(kernel)});
}

void refuse(CUresult status, Cause cause, std::string message) {
  throw error_of(status, check::Obstacle{.cause = cause, .message = std::move(message)});
}

void unsupported(const std::string& what) {
  refuse(CUDA_ERROR_NOT_SUPPORTED, Cause::unsupported, what + " is not simulated");
}

}  // namespace tilecheck::runtime
