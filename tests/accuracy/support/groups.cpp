#include "tests/accuracy/support/groups.h"

#include <cuda_runtime_api.h>
#include <tilecheck/control.h>

#include <cstdio>
#include <cstdlib>
#include <map>

namespace {

std::map<std::string, void (*)()>& groups() {
  static std::map<std::string, void (*)()> by_name;
  return by_name;
}

}  // namespace

Group::Group(const char* name, void (*run)()) { groups().emplace(name, run); }

void name_tensor(const char* name, const void* data, std::size_t bytes) {
  tilecheck::control::name_tensor(name, data, bytes);
}

void print_label(const std::string& text) {
  std::puts(text.c_str());
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", text.c_str(), cudaGetErrorString(status));
  std::exit(1);
}

// With no arguments, lists the groups.
int main(int argc, char** argv) {
  if (argc == 1) {
    for (const auto& group : groups()) std::puts(group.first.c_str());
  }
  for (int i = 1; i < argc; ++i) {
    const auto group = groups().find(argv[i]);
    if (group == groups().end()) {
      std::fprintf(stderr, "there is no group '%s'\n", argv[i]);
      return 2;
    }
    std::printf("# %s\n", argv[i]);
    group->second();
  }
}
