// Lets a program talk to the simulator that runs it. Nothing needs linking, and on a real GPU
// every call does nothing, so one binary serves both.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// The C interface under the functions at the end of this file. It only grows: by new symbols, and
// by new fields at the end of TilecheckFinding, whose `size` says how many the simulator filled.
extern "C" {

struct TilecheckLocation {
  const char* file;
  std::uint32_t line;
};

struct TilecheckFinding {
  std::size_t size;
  const char* kind;
  const char* severity;
  const char* message;
  const char* kernel;
  const TilecheckLocation* locations;
  std::size_t location_count;
};

// The finding lasts only as long as the call.
using TilecheckFindingVisitor = void (*)(const TilecheckFinding* finding, void* user_data);

void tilecheck_visit_findings(TilecheckFindingVisitor visitor, void* user_data);
void tilecheck_clear_findings();

}  // extern "C"

// Naming the symbol inside decltype gives its type and leaves the linker nothing to resolve.
#define TILECHECK_FIND_SYMBOL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, #name))

namespace tilecheck::control {

struct Location {
  std::string file;
  std::uint32_t line = 0;
};

struct Finding {
  std::string kind;      // as in a report: "out-of-bounds", "invalid-launch", "unsupported"
  std::string severity;  // "error" or "warning"
  std::string message;
  std::string kernel;               // empty for a fault in a host call
  std::vector<Location> locations;  // innermost first; none without -lineinfo
};

// True under `tilecheck`, false on a real GPU.
inline bool is_simulated() { return TILECHECK_FIND_SYMBOL(tilecheck_visit_findings) != nullptr; }

// What this process has found since it started, or since clear_findings().
inline std::vector<Finding> findings() {
  const TilecheckFindingVisitor append = [](const TilecheckFinding* raw, void* list) {
    Finding finding{raw->kind, raw->severity, raw->message, raw->kernel, {}};
    for (std::size_t i = 0; i < raw->location_count; ++i) {
      finding.locations.push_back({raw->locations[i].file, raw->locations[i].line});
    }
    static_cast<std::vector<Finding>*>(list)->push_back(finding);
  };
  std::vector<Finding> list;
  if (const auto visit = TILECHECK_FIND_SYMBOL(tilecheck_visit_findings)) visit(append, &list);
  return list;
}

// Forgets those findings, so that they no longer count toward the report or the exit status, and
// lifts a sticky error and the calling thread's last error, so that the program can go on: a
// property can then shrink a fault. Memory keeps its contents. Findings of kind "unsupported"
// stay in the report, since nothing was checked where they arose.
inline void clear_findings() {
  if (const auto clear = TILECHECK_FIND_SYMBOL(tilecheck_clear_findings)) clear();
}

}  // namespace tilecheck::control

#undef TILECHECK_FIND_SYMBOL
