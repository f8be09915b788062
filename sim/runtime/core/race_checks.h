// Runs the race detector beside launches and host calls, if any of its kinds is checked.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "sim/check/races/detector.h"
#include "sim/check/reporter.h"
#include "sim/check/settings.h"
#include "sim/events/observer_group.h"
#include "sim/exec/executor.h"
#include "sim/runtime/core/timelines.h"
#include "sim/runtime/core/undo_log.h"

namespace tilecheck::runtime {

class RaceChecks {
 public:
  RaceChecks(const check::Settings& settings, const exec::DeviceMemory& memory,
             const Timelines& timelines, check::Reporter& reporter);

  // Adds the detector to the observers. Where blocks race, the launch is undone and run again on
  // one host thread, so that the seed alone decides its results and its findings.
  exec::LaunchResult run(exec::Executor& executor, exec::Kernel& kernel, exec::LaunchConfig config,
                         const events::WorkOrder& order, events::ObserverGroup& observers);
  void note_transfer(const events::WorkOrder& order, const events::Transfer& transfer);
  void note_release(const events::WorkOrder& order, std::string_view call, std::uint64_t address,
                    std::uint64_t bytes);

 private:
  void report_findings();

  const Timelines& timelines_;
  check::Reporter& reporter_;
  const bool may_use_many_threads_;
  std::unique_ptr<check::RaceDetector> detector_;
  UndoLog undo_log_;
};

}  // namespace tilecheck::runtime
