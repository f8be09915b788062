#include "sim/runtime/core/machine.h"

#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <utility>
#include <vector>

#include "sim/events/observer_group.h"
#include "sim/events/tensors.h"
#include "sim/exec/schedule/interrupt.h"
#include "sim/exec/schedule/last_blocks.h"
#include "sim/runtime/core/error.h"
#include "sim/runtime/core/footprint.h"
#include "sim/runtime/core/pointer_origins.h"
#include "sim/runtime/core/trigger_watch.h"

namespace tilecheck::runtime {
namespace {

CUresult status_of(exec::Trap trap) {
  switch (trap) {
    case exec::Trap::illegal_address:
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    case exec::Trap::misaligned_address:
      return CUDA_ERROR_MISALIGNED_ADDRESS;
    case exec::Trap::illegal_instruction:
      return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case exec::Trap::launch_failure:
      return CUDA_ERROR_LAUNCH_FAILED;
    case exec::Trap::assertion:
      return CUDA_ERROR_ASSERT;
    case exec::Trap::hang:
      return CUDA_ERROR_LAUNCH_TIMEOUT;
    case exec::Trap::unsupported:
      return CUDA_ERROR_NOT_SUPPORTED;
  }
  return CUDA_ERROR_UNKNOWN;
}

std::vector<events::TensorTable::Argument> words_of(const exec::Kernel& kernel,
                                                    std::span<const std::byte> values) {
  constexpr std::uint32_t word = sizeof(std::uint64_t);
  std::vector<events::TensorTable::Argument> words;
  for (std::uint32_t number = 0; const exec::Parameter& parameter : kernel.parameters()) {
    ++number;
    for (std::uint32_t offset = 0; offset + word <= parameter.bytes; offset += word) {
      words.push_back({0, number, parameter.bytes > word ? std::optional(offset) : std::nullopt});
      std::memcpy(&words.back().value, &values[parameter.offset + offset], word);
    }
  }
  return words;
}

void flush(std::string& text, std::FILE* file) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), file);
  std::fflush(file);
  text.clear();
}

std::unique_ptr<Tracer> tracer_for(const check::Settings& settings) {
  return settings.trace_folder.empty() ? nullptr : std::make_unique<Tracer>(settings.trace_folder);
}

devices::Profile profile_for(const std::string& device, std::uint32_t sm_count) {
  try {
    return devices::load_profile(device, sm_count);
  } catch (const devices::ProfileError& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace

Machine::Machine(check::Settings run_settings)
    : settings(std::move(run_settings)),
      profile(devices::load_profile(settings.device, settings.sm_count)),
      reporter(settings),
      definedness(settings, memory, reporter),
      tracer(tracer_for(settings)) {}

void Machine::reconfigure(check::Settings wanted) {
  const auto changes = [&](auto... fields) {
    return ((wanted.*fields != settings.*fields) || ...);
  };
  using check::Settings;
  std::optional<devices::Profile> other_device;
  if (changes(&Settings::device, &Settings::sm_count)) {
    if (tracer && !changes(&Settings::trace_folder)) {
      throw std::invalid_argument("the device cannot change while profiling or recording");
    }
    other_device = profile_for(wanted.device, wanted.sm_count);
  }
  reporter.reconfigure(wanted);
  if (other_device) profile = std::move(*other_device);
  if (changes(&Settings::jobs)) executor_.reset();
  if (changes(&Settings::trace_folder)) tracer = tracer_for(wanted);
  if (changes(&Settings::checks)) definedness.reconfigure(wanted);
  if (changes(&Settings::checks, &Settings::strict_proxy_fences, &Settings::jobs,
              &Settings::trace_folder)) {
    races_.emplace(wanted, memory, timelines, reporter);
  }
  settings = std::move(wanted);
}

bool Machine::run(exec::Kernel& kernel, exec::LaunchConfig config, std::uint64_t stream,
                  const events::WorkOrder& order) {
  if (!executor_) executor_ = std::make_unique<exec::Executor>(memory, settings.host_threads());
  const std::string& name = kernel.syntax().name;
  config.seed = settings.seed;
  config.grid_id = ++launches_;
  definedness.prepare(kernel, config);

  memory.tensors().set_arguments(words_of(kernel, config.parameters));
  TriggerWatch trigger;
  events::ObserverGroup observers;
  if (tracer) observers.add(&tracer->open(config.shape, config.grid_id, stream));
  if (order.overlaps_predecessor) observers.add(&trigger);
  observers.add(watches.observer_of(name));
  observers.add(Footprint::instance().observer_of(kernel, memory));
  check::Strays strays(memory.tensors(),
                       pointer_origins(kernel, config.parameters, memory.tensors()), name);
  if (strays.is_needed()) observers.add(&strays);

  if (exec::clusters_left_out(config.shape) != 0)
    reporter.add_not_simulated("run_only_last_blocks");
  reporter.begin_launch(name);
  exec::interrupt_flag() = false;
  exec::LaunchResult result = races_->run(*executor_, kernel, config, order, observers);
  if (result.trap && exec::interrupt_flag()) {
    reporter.add_obstacle({.message = "the launch was interrupted", .kernel = name});
  }
  if (tracer) tracer->close(!result.trap);
  definedness.stop_if_a_product_is_missed(name);
  watches.commit();
  Footprint::instance().note(result);
  for (const events::Fault& fault : result.faults) reporter.add_fault(fault, name);
  for (check::Finding& finding : strays.findings()) reporter.add_finding(std::move(finding));
  check::Launch launch;
  launch.kernel = name;
  launch.shape = config.shape;
  launch.stream = stream;
  launch.warp_instructions = result.warp_instructions;
  launch.skipped_products = definedness.has_skipped();
  launch.number = config.grid_id;
  reporter.end_launch(std::move(launch));

  printed_ += result.printed;
  assertion_messages_ += result.assertion_messages;
  if (result.trap) trap_ = status_of(*result.trap);
  memory.tensors().set_arguments({});
  return order.overlaps_predecessor && trigger.triggered_early();
}

void Machine::note_transfer(const events::WorkOrder& order, const events::Transfer& transfer) {
  races_->note_transfer(order, transfer);
}

void Machine::note_release(const events::WorkOrder& order, std::string_view call,
                           std::uint64_t address, std::uint64_t bytes) {
  races_->note_release(order, call, address, bytes);
}

void Machine::add_tensor(const events::Tensor& tensor) {
  // What cudaMalloc gives for no bytes.
  if (tensor.base != 0 || tensor.bytes != 0 || !tensor.span_of_elements())
    memory.add_tensor(tensor);
  watches.add({tensor.base, tensor.bytes}, tensor.name);
}

void Machine::set_sm_count(std::uint32_t count) {
  if (tracer) unsupported("changing the SM count while profiling or recording");
  profile = profile_for(settings.device, count != 0 ? count : settings.sm_count);
}

void Machine::synchronize() {
  definedness.on_host_wait();
  flush_output();
  if (hosts_framework) return pass_on(std::exchange(trap_, CUDA_SUCCESS));
  trap_seen_ = trap_ != CUDA_SUCCESS;
  require(!trap_seen_, trap_);
}

void Machine::flush_output() {
  flush(printed_, stdout);
  flush(assertion_messages_, stderr);
}

void Machine::clear_trap() {
  trap_ = CUDA_SUCCESS;
  trap_seen_ = false;
}

}  // namespace tilecheck::runtime
