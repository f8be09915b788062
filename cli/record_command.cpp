#include <fmt/core.h>

#include <cstdio>
#include <optional>

#include "cli/atomic_file.h"
#include "cli/command.h"
#include "cli/simulation.h"
#include "cli/text.h"
#include "cli/trace_input.h"
#include "traces/file/writer.h"

namespace tilecheck::cli {

int record_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck record -o FILE [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM as 'tilecheck run' does, and saves a trace of its launches and copies, which\n"
      "'tilecheck replay' profiles with no program and no CUDA.",
      "Example:\n  tilecheck record -o gemm.trace -- ./gemm 4096");
  std::string path;
  Request request;
  options.add("output,o", "FILE", "Where to save the trace", path);
  add_arithmetic_option(options, request);
  add_request_options(options, request);
  if (!options.parse(arguments)) return 0;
  if (path.empty()) throw UsageError("say where to save the trace, with -o FILE");

  Simulation simulation(request);
  simulation.require_spare(path);
  std::optional<AtomicFile> file;
  std::optional<traces::TraceWriter> recording;
  const auto start = [&]() -> traces::TraceWriter& {
    file.emplace(path);
    return recording.emplace(describe_device(request.settings.device, request.settings.sm_count),
                             [&](std::span<const std::byte> bytes) { file->write(bytes); });
  };
  traces::TraceWriter& writer = start();
  simulation.allow_skipping(start);
  const Outcome outcome = simulation.run(&writer);
  // An earlier trace of the name is worth more than a run that was broken off, or never began.
  const bool was_broken_off = outcome.ending.was_interrupted || outcome.ending.signal != 0;
  if (was_broken_off || (writer.complete_launches() == 0 && outcome.exit_status() != 0)) {
    fmt::print(stderr, "tilecheck: {}, so {} was not written\n",
               was_broken_off ? "a signal ended the run" : "no launch ran to its end", path);
    return outcome.exit_status() != 0 ? outcome.exit_status() : status_wrong_call;
  }
  writer.finish();
  file->commit();
  fmt::print(stderr, "tilecheck: saved {} in {} ({} bytes)\n",
             counted(writer.complete_launches(), "launch", "launches"), path, writer.bytes());
  return outcome.exit_status();
}

}  // namespace tilecheck::cli
