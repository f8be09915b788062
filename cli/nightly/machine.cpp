#include "cli/nightly/machine.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "cli/files.h"
#include "cli/nvcc.h"
#include "nightly/half.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

// CUDA's and NVML's calls all give 0 for success.
template <class... Argument>
int call(void* library, const char* name, Argument... arguments) {
  void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
  return symbol != nullptr ? reinterpret_cast<int (*)(Argument...)>(symbol)(arguments...) : -1;
}

std::string driver_release() {
  void* const nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  std::array<char, 80> text{};
  if (call(nvml, "nvmlInit_v2") != 0) return {};
  call(nvml, "nvmlSystemGetDriverVersion", text.data(), unsigned{text.size() - 1});
  call(nvml, "nvmlShutdown");
  return text.data();
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace

Card find_card(const Supervisor& /*supervisor*/) {
  const auto none = [](const std::string& cause) {
    return Card{.problem = fmt::format(
                    "there is no GPU: {}. Run it on a machine where nvidia-smi lists one; --bundle "
                    "packs what that needs, and --gpu-half joins its results here",
                    cause)};
  };
  void* const cuda = dlopen("libcuda.so.1", RTLD_LAZY);
  if (cuda == nullptr) return none("NVIDIA's driver is not installed");
  std::array<char, 256> name{};
  int status = call(cuda, "cuInit", 0U);
  if (status == 0) status = call(cuda, "cuDeviceGetName", name.data(), int{name.size() - 1}, 0);
  if (status != 0) {
    const char* error = "an error";
    call(cuda, "cuGetErrorName", status, &error);
    return none(fmt::format("the driver gives {}", error != nullptr ? error : "an error"));
  }
  int version = 0;
  call(cuda, "cuDriverGetVersion", &version);
  const std::string interface = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  if (dlsym(cuda, "tilecheck_seed") != nullptr) {
    return {name.data() + std::string(nightly::simulated_card_suffix), interface};
  }
  const std::string release = driver_release();
  return {name.data(), release.empty() ? interface : fmt::format("{} ({})", release, interface)};
}

std::optional<fs::path> find_nsight() {
  if (auto nsight = find_program("ncu")) return nsight;
  const std::optional<fs::path> nvcc = find_nvcc();
  return nvcc ? find_program(fs::canonical(*nvcc).parent_path() / "ncu") : std::nullopt;
}

std::optional<std::string> output_of(Supervisor& supervisor, const Arguments& command) {
  const std::optional<fs::path> program = find_program(command.front());
  if (!program) return std::nullopt;
  const TemporaryFolder folder;
  const Invocation invocation{.program = *program,
                              .arguments = {command.begin() + 1, command.end()},
                              .output_file = folder.path() / "output",
                              .is_silent = true};
  if (supervisor.run(invocation).status != 0) return std::nullopt;
  return read_text(invocation.output_file);
}

std::string find_commit(Supervisor& supervisor, const fs::path& folder) {
  if (std::string given = environment_variable(commit_variable); !given.empty()) return given;
  return first_line(output_of(supervisor, {"git", "-C", folder, "describe", "--always", "--dirty",
                                           "--abbrev=40", "--exclude=*"})
                        .value_or("unknown"));
}

std::string find_toolkit(Supervisor& supervisor) {
  if (std::string given = environment_variable(toolkit_variable); !given.empty()) return given;
  const std::optional<fs::path> nvcc = find_nvcc();
  const std::string said = nvcc ? output_of(supervisor, {*nvcc, "--version"}).value_or("") : "";
  const std::size_t version = said.find(", V");  // "release 13.0, V13.0.88"
  return version != std::string::npos ? "CUDA " + first_line(said.substr(version + 3)) : "unknown";
}

}  // namespace tilecheck::cli
