// All that a process knows of its one simulated GPU. Every stand-in library shares it.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <set>
#include <vector>

#include "sim/runtime/core/allocations.h"
#include "sim/runtime/core/libraries.h"
#include "sim/runtime/core/machine.h"
#include "sim/runtime/core/streams.h"

namespace tilecheck::runtime {

// Contexts are only names for the device: they share its memory, and the last to go resets it.
struct Contexts {
  [[nodiscard]] CUcontext current();
  void make_current(CUcontext context);

  bool driver_started = false;
  const CUcontext primary = new_handle<CUcontext>();
  unsigned primary_references = 0;
  bool runtime_holds_primary = false;
  std::set<CUcontext> live;
  PerThread<std::vector<CUcontext>> stack;
};

// What cuCtxSetLimit and its like set.
struct ContextOptions {
  unsigned flags = CU_CTX_SCHED_AUTO;
  CUfunc_cache cache_preference = CU_FUNC_CACHE_PREFER_NONE;
  // By CUlimit: stack, printf buffer, heap, nesting, pending launches, L2 fetch, persisting L2.
  std::array<std::size_t, 7> limits{1024, 8650752, 8 << 20, 0, 2048, 64, 0};
};

struct Device {
  explicit Device(check::Settings settings) : machine(std::move(settings)) {}

  // What the runtime API does before its first real call.
  void use_primary_context();
  void destroy_context(CUcontext context);

  Machine machine;
  Allocations allocations{machine};
  Libraries libraries;
  Streams streams;
  Contexts contexts;
  ContextOptions options;
};

}  // namespace tilecheck::runtime
