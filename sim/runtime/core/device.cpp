#include "sim/runtime/core/device.h"

#include <atomic>

namespace tilecheck::runtime {

std::uintptr_t next_handle() {
  static std::atomic<std::uintptr_t> count = 0;
  // Aligned as a pointer would be, since some programs keep flags in the low bits.
  return (std::uintptr_t{1} << 47) + 16 * ++count;
}

std::uint64_t thread_serial() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t serial = ++count;
  return serial;
}

CUcontext Contexts::current() { return stack.get().empty() ? nullptr : stack.get().back(); }

void Contexts::make_current(CUcontext context) {
  if (!stack.get().empty()) stack.get().pop_back();
  if (context != nullptr) stack.get().push_back(context);
}

void Device::use_primary_context() {
  if (contexts.current() == nullptr) contexts.make_current(contexts.primary);
  if (contexts.current() != contexts.primary) return;
  if (!contexts.runtime_holds_primary) ++contexts.primary_references;
  contexts.runtime_holds_primary = true;
  contexts.live.insert(contexts.primary);
}

void Device::destroy_context(CUcontext context) {
  machine.flush_output();
  if (contexts.live.erase(context) == 0 || !contexts.live.empty()) return;
  machine.timelines.learn_everything();
  machine.clear_trap();
  allocations.free_all();
  libraries.reset();
  streams.reset();
  options = {};
}

}  // namespace tilecheck::runtime
