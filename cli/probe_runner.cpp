#include "cli/probe_runner.h"

#include <fmt/core.h>

#include <cstdio>
#include <optional>
#include <stdexcept>
#include <vector>

#include "cli/files.h"
#include "cli/nvcc.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;
using calibration::Measurements;

constexpr std::size_t runs = 3;

class Runner {
 public:
  Runner(fs::path program, fs::path folder)
      : program_(std::move(program)), folder_(std::move(folder)) {
    // So that loading a kernel is never timed with it.
    environment_["CUDA_MODULE_LOADING"] = "EAGER";
    if (const std::optional<fs::path> nvcc = find_nvcc()) {
      const fs::path root = fs::canonical(*nvcc).parent_path().parent_path();
      const std::string others = environment_variable("LD_LIBRARY_PATH");
      environment_["LD_LIBRARY_PATH"] =
          fmt::format("{0}/lib64:{0}/lib{1}{2}", root.string(), others.empty() ? "" : ":", others);
      nsight_ = find_program(root / "bin/ncu");
    }
    if (auto nsight = find_program("ncu")) nsight_ = nsight;
  }

  Measurements by_events() {
    if (run(program_, {labels(), "events"}) != 0) {
      throw std::runtime_error(
          "the probes did not run on a GPU; --measurements fits a profile without one");
    }
    return calibration::parse_probe_output(read_text(labels()), labels());
  }

  // `probes` names the launches.
  std::optional<Measurements> by_nsight(Measurements probes) {
    const fs::path table = folder_ / "nsight.csv";
    const bool ran = nsight_ && run(*nsight_, {"--clock-control", "none", "--csv", "--page", "raw",
                                               "--print-units", "base", "--metrics",
                                               calibration::nsight_metrics(), "--log-file", table,
                                               program_, labels()}) == 0;
    if (ran && take_from_nsight(read_text(table), probes)) return probes;
    return std::nullopt;
  }

 private:
  [[nodiscard]] fs::path labels() const { return folder_ / "probes.txt"; }

  int run(const fs::path& program, Arguments arguments) {
    return Supervisor()
        .run({.program = program, .arguments = std::move(arguments), .environment = environment_})
        .status;
  }

  fs::path program_;
  fs::path folder_;
  std::optional<fs::path> nsight_;
  Environment environment_;
};

}  // namespace

fs::path compile_probes(const fs::path& folder) {
  const Installation installation = Installation::find();
  Supervisor supervisor;
  return compile(installation.probes / "probes.cu", folder, installation, supervisor);
}

Measurements measure_probes(const fs::path& program, const fs::path& folder) {
  Runner runner(program, folder);
  std::vector<Measurements> timed{runner.by_events()};
  std::vector<Measurements> counted;
  while (auto run = runner.by_nsight(timed.front())) {
    counted.push_back(std::move(*run));
    if (counted.size() == runs) return median_of(counted);
  }
  fmt::print(stderr,
             "tilecheck: ncu is missing, or cannot read this GPU's counters. Times are by CUDA "
             "events, which add to\neach launch's overhead, and L2's policies stay as they are.\n");
  while (timed.size() < runs) timed.push_back(runner.by_events());
  return median_of(timed);
}

}  // namespace tilecheck::cli
