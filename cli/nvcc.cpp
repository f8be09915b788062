#include "cli/nvcc.h"

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>

#include "cli/files.h"

namespace tilecheck::cli {

namespace fs = std::filesystem;

std::optional<fs::path> find_nvcc() {
  if (auto nvcc = find_program("nvcc")) return nvcc;
  for (const std::string& root :
       {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
        std::string("/usr/local/cuda"), std::string(TILECHECK_CUDA_ROOT)}) {
    if (root.empty()) continue;
    if (auto nvcc = find_program(root + "/bin/nvcc")) return nvcc;
  }
  return std::nullopt;
}

fs::path compile(const fs::path& source, const fs::path& folder, const Installation& installation,
                 Supervisor& supervisor) {
  const std::optional<fs::path> nvcc = find_nvcc();
  if (!nvcc) {
    throw std::runtime_error(
        fmt::format("compiling {} needs nvcc; see 'tilecheck doctor'", source.string()));
  }
  // nvcc hands file names to a shell, so the user's goes into an #include instead.
  const std::string included = fs::absolute(source);
  if (included.find_first_of("\"\n") != std::string::npos) {
    throw std::runtime_error("nvcc cannot compile a file whose path holds a quote or a newline");
  }
  const fs::path unit = folder / "program.cu";
  OutputFile(unit).write(fmt::format("#include \"{}\"\n", included));

  fs::path program = folder / "program";
  Invocation invocation{.program = *nvcc,
                        .arguments = {"-std=c++20", "-O2", "--extended-lambda",
                                      "--expt-relaxed-constexpr", "-cudart=shared", "-lineinfo",
                                      "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "-I",
                                      installation.include, "-I", installation.layouts_include,
                                      unit, "-o", program, "-Xlinker=--as-needed"},
                        .output_file = folder / "nvcc.log"};
  for (const char* const library : {"libcuda.so.1", "libcublas.so.13", "libcublasLt.so.13"}) {
    const fs::path stand_in = installation.stand_ins / library;
    if (fs::exists(stand_in)) invocation.arguments.push_back("-Xlinker=" + stand_in.string());
  }
  if (read_text(source).find("tilecheck/properties") != std::string::npos) {
    if (!fs::exists(installation.properties_library)) {
      throw std::runtime_error(fmt::format("{} is missing; ./dev install PREFIX builds it",
                                           installation.properties_library.string()));
    }
    invocation.arguments.insert(
        invocation.arguments.end(),
        {"-I", installation.properties_include, installation.properties_library, "-lgtest_main",
         "-lgtest", "-lrapidcheck"});
  }
  const Ending ending = supervisor.run(invocation);
  fmt::print(stderr, "{}", read_text(invocation.output_file));  // standard output is the program's
  if (ending.status != 0) {
    throw std::runtime_error(fmt::format("nvcc did not compile {}", source.string()));
  }
  return program;
}

}  // namespace tilecheck::cli
