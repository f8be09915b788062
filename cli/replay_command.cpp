#include <fmt/core.h>

#include <sstream>

#include "cli/command.h"
#include "cli/profile_output.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/trace_input.h"
#include "traces/compare/csv.h"

namespace tilecheck::cli {
namespace {

struct Sweep {
  std::string key;
  std::vector<std::string> values;
};

std::pair<std::string, std::string> split_setting(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size()) {
    throw UsageError(fmt::format("'{}' is not KEY=VALUE", text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void add_variation_options(Options& options, Variation& variation, Sweep& sweep) {
  const auto add = [&](const char* key, const char* placeholder, const char* help) {
    options.add(key, placeholder, help,
                [&variation, key](const std::string& value) { variation.set(key, value); });
  };
  add("device", "NAME|FILE", "Another profile than the recorded one");
  add("sm-count", "N", "Shrink the device to N SMs");
  add("l2-size", "SIZE", "Such as 32MiB");
  add("l2-policy", "NAME", "What L2 evicts: device (default), lru, random");
  add("block-order", "NAME", "recorded (default), reverse, columns, panel:ROWS, random");
  options.add("set", "KEY=VALUE", "Any key of the profile, such as l2.partitions=1",
              [&](const std::string& text) {
                const auto [key, value] = split_setting(text);
                variation.set(key, value);
              });
  options.add(
      "sweep", "KEY=A,B,...",
      fmt::format("Replay once for each value of {} or a key of the profile", Variation::keys),
      [&](const std::string& text) {
        if (!sweep.key.empty()) throw UsageError("only one key can be swept");
        const auto [key, values] = split_setting(text);
        sweep.key = key;
        std::istringstream list(values);
        for (std::string value; std::getline(list, value, ',');) {
          if (value.empty()) throw UsageError("a value is empty");
          Variation().set(key, sweep.values.emplace_back(value));
        }
      });
}

void predict(TraceInput& trace, const Variation& variation, const devices::Profile& device,
             traces::Prediction& prediction) {
  Progress progress(prediction);
  trace.replay(variation, device, progress);
}

// The text has a column for each value, and the CSV a row for each value and launch.
void run_sweep(TraceInput& trace, const Variation& base, const Sweep& sweep,
               ProfileOutput& output) {
  std::vector<Variation> variations(sweep.values.size(), base);
  std::vector<devices::Profile> devices;
  for (std::size_t i = 0; i < variations.size(); ++i) {
    variations[i].set(sweep.key, sweep.values[i]);
    devices.push_back(trace.device(variations[i]));
  }
  TextTable text;
  TextTable csv{{sweep.key, "ID", "Kernel Name"}, {"", "", ""}};
  for (std::size_t i = 0; i < variations.size(); ++i) {
    traces::Prediction prediction(devices[i], output.prediction_options());
    predict(trace, variations[i], devices[i], prediction);
    const MetricsTable table = output.table(devices[i], prediction);
    text.resize(table.launches.size() * (table.metrics.size() + 1));
    auto line = text.begin();
    const auto add_text = [&](const std::string& name, std::string_view unit, std::string cell) {
      if (i == 0) *line = {name, std::string(unit)};
      line++->push_back(std::move(cell));
    };
    for (std::size_t id = 0; id < table.launches.size(); ++id) {
      const std::string& kernel = table.launches[id]->record.kernel->name;
      add_text(fmt::format("{} {}", id, function_name(kernel)), sweep.key, sweep.values[i]);
      csv.push_back({sweep.values[i], std::to_string(id), demangled(kernel)});
      for (const memory::Metric& metric : table.metrics) {
        const std::string name(metric.name);
        const double value = table.launches[id]->metrics.at(name);
        add_text("  " + name, metric.unit, grouped(value, metric.unit == "%" ? 2 : 0));
        csv.back().push_back(fmt::format("{:.{}f}", value, metric.unit == "%" ? 2 : 0));
        if (i + id != 0) continue;
        csv[0].push_back(name);
        csv[1].emplace_back(metric.unit);
      }
    }
  }
  std::string lines;
  for (const std::vector<std::string>& row : csv) lines += traces::csv_line(row);
  output.write_other(aligned(text, 2), lines);
}

}  // namespace

int replay_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck replay TRACE [OPTION...]\n\n"
      "Gives what 'tilecheck profile' would have, from a trace that 'tilecheck record' saved; or\n"
      "what another device, cache or order of blocks would make of it.",
      "Examples:\n"
      "  tilecheck replay gemm.trace --html gemm.html\n"
      "  tilecheck replay gemm.trace --sweep l2-size=8MiB,16MiB,50MiB");
  Arguments files;
  Variation variation;
  Sweep sweep;
  bool partial = false;
  ProfileOutput output("stdout");
  options.add_operands(files);
  add_variation_options(options, variation, sweep);
  options.add_flag("partial", "Of a damaged trace, replay the whole launches before the damage",
                   partial);
  output.add_options(options);
  if (!options.parse(arguments) || output.answer_query()) return 0;
  if (files.size() != 1) throw UsageError("name one trace");
  if (!sweep.key.empty() && output.wants_more_than_metrics()) {
    throw UsageError("--sweep gives only each launch's metrics; replay one value for the rest");
  }

  try {
    TraceInput trace(files[0], partial);
    output.open([&](const std::string& path) {
      require_different(path, {files[0], variation.device});
      return OutputFile(path);
    });
    if (!sweep.key.empty()) {
      run_sweep(trace, variation, sweep, output);
      return 0;
    }
    const devices::Profile device = trace.device(variation);
    traces::Prediction prediction(device, output.prediction_options());
    predict(trace, variation, device, prediction);
    if (output.table(device, prediction).launches.empty()) {
      fmt::print(stderr, "tilecheck: the trace has no whole launch that was asked for\n");
    }
    output.write(device, prediction);
    return 0;
  } catch (const traces::DamagedTrace& damage) {
    if (partial) throw;
    throw std::runtime_error(std::string(damage.what()) +
                             "; --partial replays the whole launches before it");
  }
}

}  // namespace tilecheck::cli
