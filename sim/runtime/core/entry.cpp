#include "sim/runtime/core/entry.h"

#include <fmt/core.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>

#include "sim/ptx/parser.h"
#include "sim/runtime/core/performer.h"

namespace tilecheck::runtime {
namespace {

constinit std::mutex mutex;
Device* the_device = nullptr;  // never destroyed: programs make CUDA calls until their very end
bool forked_after_start = false;
thread_local const char* outermost_call = nullptr;

// Holds the lock for the outermost call of a thread.
class Turn {
 public:
  explicit Turn(const char* name) : lock_(mutex, std::defer_lock) {
    if (outermost_call != nullptr) return;
    lock_.lock();
    outermost_call = name;
  }
  ~Turn() {
    if (lock_.owns_lock()) outermost_call = nullptr;
  }

 private:
  std::unique_lock<std::mutex> lock_;
};

// No other thread may be inside a call when the process is copied. As on a GPU, the child cannot
// use a driver that its parent has started.
void guard_forks() {
  static constexpr auto unlock = [] {
    if (outermost_call == nullptr) mutex.unlock();
  };
  pthread_atfork(
      [] {
        if (outermost_call == nullptr) mutex.lock();
      },
      unlock,
      [] {
        forked_after_start = the_device->contexts.driver_started;
        unlock();
      });
}

Device& device() {
  if (the_device != nullptr) return *the_device;
  try {
    the_device = new Device(check::settings_from_environment());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tilecheck: %s\n", error.what());
    std::_Exit(2);
  }
  guard_forks();
  return *the_device;
}

void admit(Device& device, Needs needs, Setup setup) {
  if (needs == Needs::nothing) return;
  Contexts& contexts = device.contexts;
  require(!is_in_host_function(), CUDA_ERROR_NOT_PERMITTED);
  if (setup == Setup::implicit) contexts.driver_started = true;
  require(contexts.driver_started && !forked_after_start, CUDA_ERROR_NOT_INITIALIZED);
  if (needs == Needs::driver) return;
  if (setup == Setup::implicit) device.use_primary_context();
  require(contexts.current() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  require(contexts.live.contains(contexts.current()), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  require(device.machine.sticky_error() == CUDA_SUCCESS, device.machine.sticky_error());
}

std::string in_this_call(const std::string& message) {
  return *outermost_call == '\0' ? message : fmt::format("{}: {}", outermost_call, message);
}

void report(check::Reporter& reporter, Error& error) {
  if (auto* finding = std::get_if<check::Finding>(&error.report)) {
    finding->message = in_this_call(finding->message);
    reporter.add_finding(*finding);
  } else if (auto* obstacle = std::get_if<check::Obstacle>(&error.report)) {
    obstacle->message = in_this_call(obstacle->message);
    reporter.add_obstacle(*obstacle);
  }
}

}  // namespace

CUresult enter(const char* name, Needs needs, Setup setup, CallBody body) {
  const Turn turn(name);
  check::Reporter& reporter = device().machine.reporter;
  try {
    admit(device(), needs, setup);
    body(device());
    return CUDA_SUCCESS;
  } catch (Error& error) {
    report(reporter, error);
    return error.status;
  } catch (const ptx::ReadError& error) {
    reporter.add_obstacle({Cause::unreadable, in_this_call(error.what())});
    return CUDA_ERROR_INVALID_PTX;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    reporter.add_obstacle({Cause::unsupported, in_this_call(error.what())});
    return CUDA_ERROR_UNKNOWN;
  }
}

const char* current_call() { return outermost_call; }

CUresult& last_error() {
  thread_local CUresult error = CUDA_SUCCESS;
  return error;
}

}  // namespace tilecheck::runtime
