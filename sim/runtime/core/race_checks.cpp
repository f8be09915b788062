#include "sim/runtime/core/race_checks.h"

#include <algorithm>
#include <array>

#include "sim/exec/decode/program.h"
#include "sim/runtime/core/copies/spare_loads.h"
#include "sim/runtime/core/copies/twin_stores.h"
#include "sim/runtime/core/footprint.h"

namespace tilecheck::runtime {
namespace {

bool needs_detector(const check::Settings& settings) {
  using enum check::Kind;
  // It alone sees a peer's shared memory after its exit, and a free that overtakes a stream.
  constexpr std::array kinds{race, async_hazard, order_dependent, out_of_bounds, use_after_free};
  return std::ranges::any_of(kinds,
                             [&](check::Kind kind) { return settings.checks.contains(kind); });
}

}  // namespace

RaceChecks::RaceChecks(const check::Settings& settings, const exec::DeviceMemory& memory,
                       const Timelines& timelines, check::Reporter& reporter)
    : timelines_(timelines),
      reporter_(reporter),
      // What a trace has been told cannot be undone.
      may_use_many_threads_(settings.host_threads() > 1 && settings.trace_folder.empty()),
      undo_log_(memory) {
  if (needs_detector(settings))
    detector_ =
        std::make_unique<check::RaceDetector>(memory.tensors(), settings.strict_proxy_fences);
}

exec::LaunchResult RaceChecks::run(exec::Executor& executor, exec::Kernel& kernel,
                                   exec::LaunchConfig config, const events::WorkOrder& order,
                                   events::ObserverGroup& observers) {
  if (!detector_) return executor.run(kernel, config, observers.combined());
  observers.add(detector_.get());
  detector_->forget(timelines_.over());
  const auto run_on = [&](bool one_thread) {
    check::RaceDetector::Plan plan{kernel.serial_number(), kernel.syntax().name,
                                   kernel.static_shared_bytes(), order};
    plan.find_copies = [&] {
      return check::Copies{spare_loads(kernel.syntax()), twin_stores(kernel.syntax())};
    };
    if (!one_thread) {
      undo_log_.begin();
      plan.save_page = [this](std::uint64_t address) { undo_log_.save(address); };
    }
    detector_->prepare(std::move(plan));
    config.one_host_thread = one_thread;
    return executor.run(kernel, config, observers.combined());
  };

  const bool is_one_cluster = config.shape.grid == config.shape.cluster;
  exec::LaunchResult result = run_on(!may_use_many_threads_ || is_one_cluster ||
                                     kernel.program(config.tracking()).uses_heap ||
                                     detector_->prefers_one_thread(kernel.serial_number()));
  if (detector_->must_rerun()) {
    undo_log_.restore();
    observers.discard_launch();
    result = run_on(true);
  }
  undo_log_.clear();
  report_findings();
  if (!detector_->checked_everything()) {
    reporter_.add_obstacle(
        {.message = "races were not checked to the end of this launch: a warp synchronises more "
                    "often, or a block uses more mbarriers, than the checker can count; use a "
                    "smaller input",
         .kernel = kernel.syntax().name});
  }
  return result;
}

void RaceChecks::note_transfer(const events::WorkOrder& order, const events::Transfer& transfer) {
  if (!detector_) return;
  detector_->forget(timelines_.over());
  detector_->note_transfer(order, transfer);
  report_findings();
}

void RaceChecks::note_release(const events::WorkOrder& order, std::string_view call,
                              std::uint64_t address, std::uint64_t bytes) {
  if (!detector_) return;
  detector_->note_release(order, call, address, bytes);
  report_findings();
}

void RaceChecks::report_findings() {
  for (check::Finding& finding : detector_->take_findings()) {
    Footprint::instance().note(finding.kind);
    reporter_.add_finding(std::move(finding));
  }
}

}  // namespace tilecheck::runtime
