#include "tests/programs/harness.h"

#include <algorithm>
#include <fstream>
#include <span>
#include <stdexcept>

namespace tilecheck::testing {
namespace {

struct State {
  std::string name;
  std::string dump_folder;
  Random random{0};
};

State& current() {
  static State state;
  return state;
}

bool passes(const Case& one) {
  current().name = one.name;
  current().random = Random(digest(one.name.data(), one.name.size()));
  try {
    one.run();
    return true;
  } catch (const std::exception& error) {
    std::printf("%s failed: %s\n", one.name.c_str(), error.what());
    return false;
  }
}

}  // namespace

int run_cases(int argc, char** argv, const std::vector<Case>& cases) {
  std::span<char*> arguments(argv + 1, argv + argc);
  if (arguments.size() >= 2 && std::string(arguments[0]) == "--dump") {
    current().dump_folder = arguments[1];
    arguments = arguments.subspan(2);
  }
  std::vector<Case> chosen = arguments.empty() ? cases : std::vector<Case>();
  for (const char* name : arguments) {
    const auto found = std::ranges::find(cases, name, &Case::name);
    if (found == cases.end()) {
      std::fprintf(stderr, "There is no case '%s'. The cases are:\n", name);
      for (const Case& one : cases) std::fprintf(stderr, "  %s\n", one.name.c_str());
      return 2;
    }
    chosen.push_back(*found);
  }
  int status = 0;
  for (const Case& one : chosen) {
    if (!passes(one)) status = 1;
    std::fflush(stdout);
  }
  return status;
}

void require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error("expected that " + what);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(status));
}

Random& case_random() { return current().random; }

void report(const std::string& label, const void* device, std::size_t count, std::size_t size) {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  std::vector<char> bytes(count * size);
  check(cudaMemcpy(bytes.data(), device, bytes.size(), cudaMemcpyDefault));
  const std::vector<char> zero(size);
  const auto rest = std::span(bytes).subspan(size);
  const bool is_flat =
      count == 1 ? bytes == zero : std::equal(rest.begin(), rest.end(), bytes.begin());
  require(!is_flat, label + " holds a result");

  const std::string name = current().name + "." + label;
  print_digest(name, bytes);
  if (current().dump_folder.empty()) return;
  std::ofstream file(current().dump_folder + "/" + name, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  require(file.good(), current().dump_folder + " can be written");
}

}  // namespace tilecheck::testing
