#include <fmt/core.h>

#include <cstdio>
#include <map>
#include <optional>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/profile_output.h"
#include "cli/simulation.h"

namespace tilecheck::cli {
namespace {

std::vector<check::Report::Share> shares_of(const traces::PredictedLaunch& launch,
                                            const std::vector<memory::Share>& split) {
  std::vector<check::Report::Share> shares;
  shares.reserve(split.size());
  for (const memory::Share& share : split) {
    shares.push_back({share.name, share.lines, launch.metrics_of(share)});
  }
  return shares;
}

// For --json.
void add_metrics(const traces::Prediction& prediction, check::Report& report) {
  std::multimap<std::pair<std::int64_t, std::uint64_t>, const traces::PredictedLaunch*> predicted;
  for (const traces::PredictedLaunch& launch : prediction.launches()) {
    predicted.emplace(std::pair(launch.process.id, launch.record.number), &launch);
  }
  for (check::Report::ProcessLaunch& launch : report.launches) {
    const auto [first, end] =
        predicted.equal_range({report.processes[launch.process].id, launch.number});
    if (first == end) continue;
    const traces::PredictedLaunch& found = *predicted.extract(first).mapped();
    launch.metrics = found.metrics;
    if (found.time) launch.bound = found.time->bound();
    launch.tensors = shares_of(found, found.tensors);
    launch.lines = shares_of(found, found.lines);
  }
}

}  // namespace

int profile_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck profile [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM as 'tilecheck run' does, and predicts the traffic and time that Nsight "
      "Compute\n"
      "would measure for each launch. It is faster if --metrics leaves out the time.",
      "Example:\n"
      "  tilecheck profile --csv --page raw --print-units base --log-file traffic.csv -- "
      "./program");
  ProfileOutput output;
  Request request;
  output.add_options(options);
  add_arithmetic_option(options, request);
  add_request_options(options, request);
  if (!options.parse(arguments) || output.answer_query()) return 0;

  Simulation simulation(request);
  output.open([&](const std::string& path) { return simulation.open_output(path); });
  std::optional<traces::Prediction> predicted;
  const auto start = [&]() -> traces::Prediction& {
    traces::Prediction::Options wanted = output.prediction_options();
    wanted.keeps_shares |= !request.json_file.empty();
    return predicted.emplace(simulation.device(), std::move(wanted));
  };
  traces::Prediction& prediction = start();
  simulation.allow_skipping(start);
  const Outcome outcome = simulation.run(&prediction, [&](check::Report& report) {
    if (!request.json_file.empty()) add_metrics(prediction, report);
  });
  if (prediction.launches().empty() && !outcome.report.launches.empty()) {
    fmt::print(stderr, "tilecheck: no launch passed --kernel-name and --launch-skip\n");
  }
  output.write(outcome.device, prediction);
  return outcome.exit_status();
}

}  // namespace tilecheck::cli
