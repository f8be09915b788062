// What a simulated process tells `tilecheck`, as it happens.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "sim/check/finding.h"
#include "sim/events/launch.h"

namespace tilecheck::check {

struct Launch {
  std::string kernel;  // as the PTX names it
  events::LaunchShape shape;
  std::uint64_t number = 0;  // in its process, from 1
  std::uint64_t stream = 0;
  std::uint64_t warp_instructions = 0;
  bool skipped_products = false;          // so that its outputs were not computed
  std::map<std::string, double> metrics;  // under `profile`, by Nsight Compute's names
};

// Lets the report name the kernel that a crash or a signal cut short.
struct LaunchBegun {
  std::string kernel;
};

// The process has taken its findings so far, and answers for them itself.
struct FindingsCleared {};

// A library call whose result was computed on the host, so that nothing in it was checked.
struct NotSimulated {
  std::string call;
};

// Why some of the program could not be run at all.
struct Obstacle {
  enum class Cause : std::uint8_t {
    unsupported,    // an instruction, call or library that is not modelled; exit status 67
    needs_rebuild,  // the static runtime, or no PTX; status 67, and the report gives nvcc's flags
    needs_arithmetic,  // a launch needed the result of a skipped product; the run starts again
    unreadable,        // broken PTX, a cut fatbin or a bad device profile; status 2
    wrong_call,        // of the control header; status 2
  };

  Cause cause = Cause::unsupported;
  std::string message{};
  std::string kernel{};
  events::Site site{};
};

std::string_view name_of(Obstacle::Cause cause);  // "unsupported"

struct Record {
  // Tells processes apart even when the system reuses their ids.
  struct Process {
    std::int64_t id = 0;
    std::int64_t started = 0;
    auto operator<=>(const Process&) const = default;
  };
  // The first record of each process.
  struct Program {
    std::string path;
  };
  using Body =
      std::variant<Program, Finding, FindingsCleared, LaunchBegun, Launch, NotSimulated, Obstacle>;

  Process process;
  Body body;
};

// One line of JSON, with its newline. The format is private to one version of tilecheck.
std::string encode(const Record& record);
// Empty if the line is damaged.
std::optional<Record> decode(std::string_view line);

}  // namespace tilecheck::check
