#include "nightly/join.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "nightly/counters.h"
#include "nightly/outputs.h"

namespace tilecheck::nightly {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  std::string bytes(error ? 0 : size, '\0');
  if (error || !std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error(error ? error.message() : "it cannot be read");
  }
  return bytes;
}

// One program in one half.
struct Side {
  Side(const StoredHalf& stored, const Program& program)
      : folder(stored.folder / program.folder_name()) {
    const auto found = std::ranges::find(stored.half.programs, program.name, &ProgramHalf::name);
    if (!stored.half.not_run.empty()) {
      discard(stored.half.not_run);
    } else if (found == stored.half.programs.end()) {
      discard(stored.folder.string() + " does not have this program; run that half again");
    } else {
      own = *found;
    }
  }

  void discard(const std::string& why) { own = {.run = {why}, .counters = {why}}; }
  [[nodiscard]] bool has_run() const { return own.run.not_run.empty(); }

  std::vector<Section> take_sections() {
    try {
      if (has_run()) return unpack_launches(contents_of(folder / launches_file));
    } catch (const std::runtime_error& error) {
      own.run.not_run = fmt::format("{}: {}", (folder / launches_file).string(), error.what());
    }
    return {};
  }

  [[nodiscard]] Counters counters() const {
    try {
      if (own.counters.not_run.empty()) return {contents_of(folder / counters_file), {}};
    } catch (const std::runtime_error& error) {
      return {{}, fmt::format("{}: {}", (folder / counters_file).string(), error.what())};
    }
    return {{}, own.counters.not_run};
  }

  ProgramHalf own;
  fs::path folder;
};

std::string mismatch_of(const Setting& gpu, const Setting& simulator) {
  if (gpu.seed != simulator.seed) {
    return fmt::format("the GPU had the seed {} and the simulator {}; give both the same --seed",
                       gpu.seed, simulator.seed);
  }
  if (gpu.card != simulator.card && gpu.card != simulator.card + simulated_card_suffix) {
    return fmt::format(
        "the card is '{}' and the simulator's profile was '{}'; give the "
        "simulator's half that card's --device",
        gpu.card, simulator.card);
  }
  return {};
}

Check with_incident(Verdict verdict, const std::string& message,
                    const std::optional<Incident>& incident, const char* lead) {
  if (!incident) return {"outputs", verdict, message};
  return {"outputs", verdict,
          fmt::format("{}{}{}: {}", message, lead, incident->launch.text(), incident->text),
          incident->launch};
}

// A difference in a test that passed does not explain another's failure.
std::optional<Incident> first_difference(const OutputComparison& outputs, const Run& failed) {
  for (const Incident& incident : outputs.differences) {
    const std::string& section = incident.launch.section;
    const std::string test = section.substr(0, section.find(','));
    // Without the property library, a process is one section, whatever tests it has.
    const bool is_a_test =
        test.find('.') != std::string::npos && test.find(' ') == std::string::npos;
    if (failed.failed_tests.empty() || !is_a_test ||
        std::ranges::count(failed.failed_tests, test) != 0) {
      return incident;
    }
  }
  return std::nullopt;
}

Check failure_of(const Side& side, const std::string& message, const std::optional<Incident>& first,
                 const char* lead = "; the first to differ is ") {
  Check check = with_incident(Verdict::kernel_wrong, message, first, lead);
  check.details = side.own.run.said;
  return check;
}

Check gpu_failure(const Program& program, const Side& gpu, const Side& simulator,
                  const OutputComparison& outputs) {
  std::string message =
      gpu.own.run.timed_out
          ? fmt::format("it was stopped on the GPU at its time_limit of {} s", program.time_limit)
          : fmt::format("it fails on the GPU, with status {}", gpu.own.run.status);
  if (program.compare && simulator.has_run() && simulator.own.obstacles.empty()) {
    message += !simulator.own.errors.empty()
                   ? ", and the simulator finds " + simulator.own.errors[0]
               : simulator.own.run.status != 0 ? ", and on the simulator too"
                                               : ", and passes on the simulator";
  }
  if (outputs.gpu_fault) return failure_of(gpu, message, outputs.gpu_fault, "; see ");
  return failure_of(gpu, message, first_difference(outputs, gpu.own.run));
}

// For a program that passed on the GPU and failed on the simulator, with no launch to blame.
Check simulator_failure(const Side& simulator, const OutputComparison& outputs) {
  const ProgramHalf& own = simulator.own;
  if (!own.errors.empty()) {
    return failure_of(simulator, "it passes on the GPU, but the simulator finds " + own.errors[0],
                      first_difference(outputs, own.run));
  }
  const bool has_a_reason = !own.saved_cases.empty() || outputs.excused;
  Check check = failure_of(
      simulator,
      has_a_reason ? "it passes on the GPU, but fails under the simulator's checks or its schedule"
                   : fmt::format("it passes on the GPU, and ends with status {} on the simulator, "
                                 "which has no finding",
                                 own.run.status),
      first_difference(outputs, own.run));
  if (!has_a_reason) check.verdict = Verdict::simulator_wrong;
  return check;
}

std::set<std::string> uncaptured_kernels(const ProgramHalf& simulator,
                                         const std::vector<Section>& sections) {
  std::set<std::string> symbols(simulator.kernels.begin(), simulator.kernels.end());
  for (const Section& section : sections) {
    for (const Launch& launch : section.launches) {
      for (const std::string& kernel : launch.kernels) symbols.erase(kernel);
    }
  }
  std::set<std::string> names;
  for (const std::string& symbol : symbols) names.insert(plain_kernel_name(symbol));
  return names;
}

// For a program that passed on both.
Check agreement(const OutputComparison& outputs, const std::set<std::string>& uncaptured) {
  const auto not_run = [](const std::string& why) {
    return Check{"outputs", Verdict::not_run, why};
  };
  const LaunchCounts& counts = outputs.counts;
  if (!uncaptured.empty()) {
    return not_run(
        fmt::format("no launch of {} was captured; launch it through the runtime, or "
                    "link the program to the driver",
                    fmt::join(uncaptured, ", ")));
  }
  if (!outputs.unseen_kernels.empty()) {
    return not_run(fmt::format(
        "no launch of {} was compared in full: it has no partner on the simulator, or writes "
        "memory that is not captured; raise largest_allocation_mib, or make the input smaller",
        fmt::join(outputs.unseen_kernels, ", ")));
  }
  if (counts.same + counts.excused == 0) {
    return not_run("it launched no kernel on the GPU, or none through the shared runtime");
  }
  std::string message = fmt::format("{} of {} launches gave the same bits", counts.same,
                                    counts.same + counts.excused + counts.not_compared);
  if (counts.not_compared != 0) message += fmt::format("; {} not compared", counts.not_compared);
  if (counts.excused != 0) message += fmt::format("; {} excused", counts.excused);
  Check check{"outputs", Verdict::passed, message};
  if (const auto& first = outputs.excused) {
    check.details = fmt::format("The first excused is {}: {}\n", first->launch.text(), first->text);
  }
  if (const auto& first = outputs.uncompared) {
    check.details +=
        fmt::format("The first not compared is {}: {}\n", first->launch.text(), first->text);
  }
  return check;
}

Check outputs_check(const Program& program, Side& gpu, Side& simulator, LaunchCounts& counts) {
  OutputComparison outputs;
  std::vector<Section> simulated;
  if (program.compare) {
    simulated = simulator.take_sections();
    outputs = compare_outputs(gpu.take_sections(), simulated, simulator.own.used_a_library);
    counts = outputs.counts;
  }
  const Run& ours = simulator.own.run;
  if (gpu.own.run.status != 0 || gpu.own.run.timed_out)
    return gpu_failure(program, gpu, simulator, outputs);
  if (!gpu.has_run()) return {"outputs", Verdict::not_run, gpu.own.run.not_run};
  if (!program.compare) return {"outputs", Verdict::passed, "it ran on the GPU; compare is off"};
  if (!simulator.has_run()) return {"outputs", Verdict::not_run, ours.not_run};

  if (outputs.blamed && simulator.own.obstacles.empty()) {
    return with_incident(Verdict::simulator_wrong, "from the same inputs", outputs.blamed,
                         ", the first to differ is ");
  }
  if (!simulator.own.errors.empty()) return simulator_failure(simulator, outputs);
  if (!simulator.own.obstacles.empty()) {
    return {"outputs",
            Verdict::not_run,
            "the simulator cannot run it: " + simulator.own.obstacles[0],
            {},
            ours.said};
  }
  if (ours.timed_out) {
    return {"outputs", Verdict::not_run,
            fmt::format("the simulator was stopped at the time_limit of {} s; raise it, or make "
                        "the input smaller",
                        program.time_limit)};
  }
  if (outputs.unrepeated && simulator.own.saved_cases.empty()) {
    return with_incident(Verdict::not_run,
                         "it must do the same on both targets, so take its seed from "
                         "TILECHECK_SEED, and nothing from a clock",
                         outputs.unrepeated, "; the first to differ is ");
  }
  if (ours.status != 0) return simulator_failure(simulator, outputs);
  return agreement(outputs, uncaptured_kernels(simulator.own, simulated));
}

}  // namespace

StoredHalf load_half(const fs::path& folder, const std::string& target) try {
  Half half = parse_half(contents_of(folder / half_file));
  if (half.target != target) throw std::runtime_error("it is not the half named " + target);
  return {std::move(half), folder};
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      fmt::format("cannot use {}: {}", (folder / half_file).string(), error.what()));
}

bool is_comparable(const Night& one, const Night& other, const std::string& program) {
  const ProgramResult* first = one.program(program);
  const ProgramResult* second = other.program(program);
  return first != nullptr && second != nullptr && first->command == second->command &&
         one.setting.card == other.setting.card && one.setting.seed == other.setting.seed;
}

Night join(const Suite& suite, const StoredHalf& gpu, const StoredHalf& simulator,
           const std::vector<Night>& history) {
  Night night{gpu.half.setting};
  for (const Program& program : suite.programs) {
    Side theirs(gpu, program);
    Side ours(simulator, program);
    if (!theirs.own.identity.empty() && !ours.own.identity.empty()) {
      const std::string mismatch = mismatch_of(gpu.half.setting, simulator.half.setting);
      if (!mismatch.empty()) {
        ours.discard(mismatch);
      } else if (theirs.own.identity != ours.own.identity) {
        ours.discard("the halves ran different binaries or commands; run both from one bundle");
      }
    }
    ProgramResult& result = night.programs.emplace_back(
        ProgramResult{program.name, program.command,
                      theirs.own.run.seconds + theirs.own.counters.seconds + ours.own.run.seconds +
                          ours.own.counters.seconds});
    result.checks.push_back(outputs_check(program, theirs, ours, result.launches));
    if (!program.measure) continue;
    std::vector<const ProgramResult*> earlier;
    for (const Night& other : history) {
      if (is_comparable(night, other, program.name)) earlier.push_back(other.program(program.name));
    }
    judge_counters(program, theirs.counters(), ours.counters(), earlier, result);
  }
  return night;
}

}  // namespace tilecheck::nightly
