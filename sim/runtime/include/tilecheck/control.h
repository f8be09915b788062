// Lets a program talk to the simulator that runs it. Nothing needs linking, and on a real GPU
// every call does nothing, so one binary serves both. A call that makes no sense, such as naming a
// tensor that leaves its allocation, is reported, and ends the run with status 2.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "control_abi.h"

// Naming the symbol inside decltype gives its type and leaves the linker nothing to resolve.
#define TILECHECK_FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, #name))

namespace tilecheck::control {

// True under `tilecheck`, false on a real GPU.
inline bool is_simulated() { return TILECHECK_FIND(tilecheck_visit_findings) != nullptr; }

struct Location {
  std::string file;
  std::uint32_t line = 0;
};

// One instruction, and the threads that ran it.
struct Access {
  Access() = default;
  explicit Access(const TilecheckAccess& raw)
      : kernel(raw.kernel),
        block{raw.block[0], raw.block[1], raw.block[2]},
        warp(raw.warp),
        lanes(raw.lanes) {
    for (std::size_t i = 0; i < raw.location_count; ++i) {
      locations.push_back({raw.locations[i].file, raw.locations[i].line});
    }
  }

  std::string kernel;               // demangled; empty for a host call
  std::vector<Location> locations;  // innermost first; none without -lineinfo
  std::array<std::uint32_t, 3> block{};
  std::uint32_t warp = 0;
  std::uint32_t lanes = 0;  // bit i is lane i; 0 where no thread is known
};

struct Finding : Access {
  std::string kind;      // as in a report: "race", "out-of-bounds"; or "unsupported", "wrong-call"
  std::string severity;  // "error" or "warning"
  std::string message;
  std::optional<Access> other;  // the earlier access, or where an undefined value came from
  std::string tensor;           // empty outside global memory
  std::int64_t offset = 0;      // in bytes, from the start of the tensor
  std::uint64_t count = 0;
};

// What this process has found since it started, or since clear_findings(), but for what is waived.
inline std::vector<Finding> findings() {
  const TilecheckFindingVisitor append = [](const TilecheckFinding* raw, void* list) {
    static_cast<std::vector<Finding>*>(list)->push_back(
        {Access(*raw->access), raw->kind, raw->severity, raw->message,
         raw->other != nullptr ? std::optional<Access>(*raw->other) : std::nullopt, raw->tensor,
         raw->offset, raw->count});
  };
  std::vector<Finding> list;
  if (const auto visit = TILECHECK_FIND(tilecheck_visit_findings)) visit(append, &list);
  return list;
}

// Forgets those findings, so that they no longer count toward the report or the exit status, and
// lifts a sticky error and the calling thread's last error, so that the program can go on: a
// property can then shrink a fault. Memory keeps its contents. What was unsupported or a wrong call
// stays in the report, since nothing was checked where it arose.
inline void clear_findings() {
  if (const auto clear = TILECHECK_FIND(tilecheck_clear_findings)) clear();
}

// Gives these bytes a name in reports, and starts counting their traffic. It lasts until they are
// freed, or another tensor starts at `data`.
inline void name_tensor(const std::string& name, const void* data, std::size_t bytes) {
  const TilecheckTensor raw{sizeof raw, name.c_str(), data,    bytes, 1,
                            0,          nullptr,      nullptr, false, false};
  if (const auto add = TILECHECK_FIND(tilecheck_add_tensor)) add(&raw);
}

// How a tensor's elements lie. Its bytes that belong to no element are its padding.
struct Bounds {
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides{};  // in elements; empty for row-major order with no gaps
  std::size_t bytes = 0;                // with the padding after the last element; 0 for none
  bool read_only = false;
};

// Names a tensor, and gives it exact bounds: from now on, kernels may reach nothing in its
// allocation but named tensors. They may read its padding, but not write it.
inline void bound_tensor(const std::string& name, const void* data, std::size_t element_bytes,
                         const Bounds& bounds) {
  const auto add = TILECHECK_FIND(tilecheck_add_tensor);
  if (add == nullptr) return;
  if (!bounds.strides.empty() && bounds.strides.size() != bounds.extents.size()) {
    throw std::invalid_argument("the tensor \"" + name + "\" needs one stride for each extent");
  }
  const TilecheckTensor raw{sizeof raw,
                            name.c_str(),
                            data,
                            bounds.bytes,
                            element_bytes,
                            bounds.extents.size(),
                            bounds.extents.data(),
                            bounds.strides.empty() ? nullptr : bounds.strides.data(),
                            true,
                            bounds.read_only};
  add(&raw);
}

template <class Element>
void bound_tensor(const std::string& name, const Element* data, const Bounds& bounds) {
  bound_tensor(name, data, sizeof(Element), bounds);
}

// For memory that the program hands out again, as an arena does.
inline void forget_tensor(const void* data) {
  if (const auto forget = TILECHECK_FIND(tilecheck_forget_tensor)) forget(data);
}

// The bytes keep their values, but count as never written.
inline void mark_undefined(const void* data, std::size_t bytes) {
  if (const auto mark = TILECHECK_FIND(tilecheck_mark_undefined)) mark(data, bytes);
}

// What kernels asked of some bytes, before any cache. A byte that is read twice counts twice.
struct Traffic {
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  std::optional<Access> last_read;
  std::optional<Access> last_write;
};

namespace detail {

inline Traffic traffic(const char* name, const void* data, std::size_t bytes) {
  const TilecheckTrafficVisitor keep = [](const TilecheckTraffic* raw, void* kept) {
    Traffic& traffic = *static_cast<Traffic*>(kept);
    traffic.bytes_read = raw->bytes_read;
    traffic.bytes_written = raw->bytes_written;
    if (raw->last_read != nullptr) traffic.last_read.emplace(*raw->last_read);
    if (raw->last_write != nullptr) traffic.last_write.emplace(*raw->last_write);
  };
  Traffic kept;
  if (const auto visit = TILECHECK_FIND(tilecheck_visit_traffic)) {
    visit(name, data, bytes, keep, &kept);
  }
  return kept;
}

}  // namespace detail

// Since the tensor was last named. If several have that name, it is the latest.
inline Traffic traffic(const std::string& name) {
  return detail::traffic(name.c_str(), nullptr, 0);
}

// Starts counting for any range, such as one row or one element, from zero.
inline void watch(const void* data, std::size_t bytes) {
  if (const auto start = TILECHECK_FIND(tilecheck_watch)) start(data, bytes);
}
inline Traffic traffic(const void* data, std::size_t bytes) {
  return detail::traffic(nullptr, data, bytes);
}

// Of the kernels that this process has run.
inline std::uint64_t launch_count() {
  const auto count = TILECHECK_FIND(tilecheck_launch_count);
  return count != nullptr ? count() : 0;
}

// As --seed, for the launches that follow.
inline void set_seed(std::uint64_t seed) {
  if (const auto set = TILECHECK_FIND(tilecheck_set_seed)) set(seed);
}
inline std::uint64_t seed() {
  const auto get = TILECHECK_FIND(tilecheck_seed);
  return get != nullptr ? get() : 0;
}

// As --deterministic: a sum that depends on its order is an error, and not a warning. Turning it
// off does not override the command line.
inline void require_determinism(bool required = true) {
  if (const auto set = TILECHECK_FIND(tilecheck_require_determinism)) set(required);
}

// As --sm-count, for the launches and queries that follow. 0 returns to what the run began with.
inline void set_sm_count(std::uint32_t count) {
  if (const auto set = TILECHECK_FIND(tilecheck_set_sm_count)) set(count);
}

// The launches that follow run only so many blocks, in whole clusters, from the end of their grid;
// with 0, all of them again. So a tensor of 2^31 elements can be tested at its far end in no time.
// The report counts the launches that were cut.
inline void run_only_last_blocks(std::uint64_t count) {
  if (const auto set = TILECHECK_FIND(tilecheck_run_only_last_blocks)) set(count);
}

}  // namespace tilecheck::control

#undef TILECHECK_FIND
