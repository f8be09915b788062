// The door through which every CUDA call reaches the device: one thread at a time, and with no
// exception left to escape into the program.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "sim/runtime/core/device.h"

namespace tilecheck::runtime {

// Refers to a lambda. Hundreds of std::function instances would be slow to compile.
class CallBody {
 public:
  template <class Lambda>
  CallBody(const Lambda& lambda)
      : lambda_(&lambda), run_([](const void* erased, Device& device) {
          (*static_cast<const Lambda*>(erased))(device);
        }) {}

  void operator()(Device& device) const { run_(lambda_, device); }

 private:
  const void* lambda_;
  void (*run_)(const void*, Device&);
};

// What must be there for a call to go ahead. A context must also be free of a sticky error.
enum class Needs : std::uint8_t { nothing, driver, context };
// The driver API leaves that to the program. The runtime API and libraries see to it themselves.
enum class Setup : std::uint8_t { by_program, implicit };

// For calls whose name would not help in a message, such as a launch.
inline constexpr const char* unnamed_call = "";

// Calls may nest; the outermost `name` is the one in messages.
CUresult enter(const char* name, Needs needs, Setup setup, CallBody body);

inline CUresult with_driver(CallBody body, const char* name = __builtin_FUNCTION()) {
  return enter(name, Needs::driver, Setup::by_program, body);
}
inline CUresult in_context(CallBody body, const char* name = __builtin_FUNCTION()) {
  return enter(name, Needs::context, Setup::by_program, body);
}

// The name of the outermost call that this thread is in.
const char* current_call();

// This thread's, for cudaGetLastError.
CUresult& last_error();

}  // namespace tilecheck::runtime
