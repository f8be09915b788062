#include "properties/run_checked.h"

#include <cuda_runtime_api.h>
#include <tilecheck/control.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace tilecheck::properties {
namespace {

std::string describe(const control::Location& location) {
  std::error_code ignored;
  std::string text = "  at " + std::filesystem::proximate(location.file, ignored).string() + ":" +
                     std::to_string(location.line) + "\n";
  std::ifstream source(location.file);
  std::string line;
  for (std::uint32_t number = 0; source && number < location.line; ++number) {
    std::getline(source, line);
  }
  if (source) text += "     " + line.erase(0, line.find_first_not_of(' ')) + "\n";
  return text;
}

void throw_errors_found() {
  std::string errors;
  for (const control::Finding& finding : control::findings()) {
    if (finding.severity != "error") continue;
    errors += finding.kind + ": " + finding.message + "\n";
    for (const control::Location& location : finding.locations) errors += describe(location);
  }
  if (errors.empty()) return;
  control::clear_findings();
  throw std::runtime_error(errors);
}

}  // namespace

void run_checked(const std::function<void()>& launch) {
  try {
    launch();
  } catch (...) {
    throw_errors_found();  // A finding says more than the error code that the launcher saw.
    throw;
  }
  const cudaError_t status = cudaDeviceSynchronize();
  throw_errors_found();
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace tilecheck::properties
