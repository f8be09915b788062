#include "python/native/runs.h"

#include <dlfcn.h>

#include <csignal>
#include <sstream>

#include "cli/finding_json.h"
#include "cli/finding_text.h"
#include "python/native/entry.h"
#include "sim/exec/schedule/interrupt.h"

namespace tilecheck::python {
namespace {

using runtime::Device;

std::string error_name(CUresult status) {
  const char* name = "an unknown error";
  cuGetErrorName(status, &name);
  return name;
}

// Python's own handler only notes the signal, for when the launch has returned.
struct sigaction pythons_action;

void on_interrupt(int signal) {
  exec::interrupt_flag() = true;
  pythons_action.sa_handler(signal);
}

bool is_plain_function(const struct sigaction& action) {
  return (action.sa_flags & SA_SIGINFO) == 0 && action.sa_handler != SIG_DFL &&
         action.sa_handler != SIG_IGN;
}

}  // namespace

CudaError::CudaError(CUresult status) : std::runtime_error(error_name(status)) {}

check::Settings settings() {
  check::Settings copy;
  manage([&](Device& device) { copy = device.machine.settings; });
  return copy;
}

void configure(const check::Settings& settings) {
  manage([&](Device& device) {
    const bool is_new_trace = settings.trace_folder != device.machine.settings.trace_folder;
    device.machine.reconfigure(settings);
    if (is_new_trace && device.machine.tracer) device.allocations.announce();
  });
}

devices::Profile profile() {
  devices::Profile copy;
  manage([&](Device& device) { copy = device.machine.profile; });
  return copy;
}

void begin_listening() {
  manage([](Device& device) { device.machine.reporter.keep_records(true); });
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (!is_plain_function(action) || action.sa_handler == on_interrupt) return;
  pythons_action = action;
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

void end_listening() {
  manage([](Device& device) { device.machine.reporter.keep_records(false); });
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == on_interrupt) sigaction(SIGINT, &pythons_action, nullptr);
}

std::string take_report(const std::string& other_records) {
  std::istringstream records;
  manage(
      [&](Device& device) { records.str(device.machine.reporter.take_records() + other_records); });
  const check::Report report = check::read_report(records);
  const auto with_text = [](auto object_of) {
    return [=](const auto& entry) {
      boost::json::object object = object_of(entry);
      object["text"] = cli::printable(cli::describe(entry));
      return object;
    };
  };
  return cli::json_file_text(
      {{"findings", cli::list(report.findings, with_text(cli::finding_object))},
       {"waived", cli::list(report.waived, with_text(cli::finding_object))},
       {"obstacles", cli::list(report.obstacles, with_text(cli::obstacle_object))},
       {"launches", cli::list(report.launches, cli::launch_object)}});
}

std::string settle() {
  CUresult trap = CUDA_SUCCESS;
  manage([&](Device& device) {
    runtime::Machine& machine = device.machine;
    trap = machine.trap();
    machine.clear_trap();
    machine.timelines.learn_everything();
    machine.synchronize();
    runtime::last_error() = CUDA_SUCCESS;
  });
  return trap == CUDA_SUCCESS ? "" : error_name(trap);
}

bool stands_in_for_cuda() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  const bool is_ours = dlsym(driver, "tilecheck_launch_count") != nullptr;
  dlclose(driver);
  return is_ours;
}

}  // namespace tilecheck::python
