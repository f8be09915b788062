#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/installation.h"
#include "cli/nvcc.h"
#include "cli/options.h"
#include "cli/process.h"
#include "sim/check/settings.h"
#include "sim/devices/profile.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

// Each examination returns what it found, or throws what is wrong and how to mend it.

std::string examine_simulator() {
  const Installation installation = Installation::find();
  static_cast<void>(installation.loader_environment());
  const fs::path runtime = installation.stand_ins / "libcudart.so.13";
  if (dlopen(runtime.c_str(), RTLD_NOW) == nullptr) {
    throw std::runtime_error(fmt::format("{}; run ./dev build again", dlerror()));
  }
  return installation.stand_ins;
}

std::string examine_cublas() {
  if (!fs::exists(Installation::find().stand_ins / "libcublas.so.13")) {
    throw std::runtime_error(
        "programs that call cuBLAS need its stand-in; add cuBLAS to the CUDA toolkit "
        "(pip install nvidia-cublas), and build tilecheck again");
  }
  return "its common GEMM calls are computed on the host";
}

std::string examine_nvcc() {
  constexpr const char* remedy =
      "put a CUDA toolkit's bin folder on PATH, or set CUDA_HOME; ./dev build installs one";
  const std::optional<fs::path> nvcc = find_nvcc();
  if (!nvcc) throw std::runtime_error(fmt::format("needed to compile .cu files; {}", remedy));
  Supervisor supervisor;
  const TemporaryFolder folder;
  const fs::path log = folder.path() / "version";
  supervisor.run({.program = *nvcc, .arguments = {"--version"}, .output_file = log});
  const std::string banner = read_text(log);
  const std::size_t start = std::min(banner.find("release 12."), banner.find("release 13."));
  if (start == std::string::npos) {
    throw std::runtime_error(
        fmt::format("{} is not from CUDA 12 or 13; {}", nvcc->string(), remedy));
  }
  return fmt::format("{}, {}", nvcc->string(),
                     banner.substr(start, banner.find_first_of(",\n", start) - start));
}

std::string examine_host_compiler() {
  const std::optional<fs::path> compiler = find_program("g++");
  if (!compiler) throw std::runtime_error("nvcc needs it; on Debian, apt-get install g++");
  return *compiler;
}

bool examine(std::string_view part, std::string (*examination)()) {
  try {
    fmt::print("{:<9}{:<11}{}\n", "ok", part, examination());
    return true;
  } catch (const std::runtime_error& problem) {
    fmt::print("{:<9}{:<11}{}\n", "missing", part, problem.what());
    return false;
  }
}

}  // namespace

int doctor_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck doctor\n\n"
      "Says what is installed, what is missing and how to get it.",
      "Exit status: 0 if compiled programs can be run, 1 if not.");
  if (!options.parse(arguments)) return 0;

  fmt::print("tilecheck {}, {} host threads, devices {}. No GPU or driver is needed.\n\n",
             TILECHECK_VERSION, check::Settings{}.host_threads(),
             fmt::join(devices::built_in_profiles(), ", "));
  const bool usable = examine("simulator", examine_simulator);
  if (usable) examine("cuBLAS", examine_cublas);
  examine("nvcc", examine_nvcc);
  examine("g++", examine_host_compiler);
  fmt::print("\nCompile and link programs with: nvcc {}\n", nvcc_flags);
  return usable ? 0 : 1;
}

}  // namespace tilecheck::cli
