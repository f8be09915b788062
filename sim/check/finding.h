// What a check found.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/events/fault.h"
#include "sim/events/launch.h"

namespace tilecheck::check {

// Only what is really checked is listed.
enum class Kind : std::uint8_t {
  race,
  async_hazard,
  uninitialized,
  order_dependent,
  out_of_bounds,
  misaligned,
  use_after_free,
  invalid_launch,
  invalid_instruction,
  deadlock,
  divergence,
  assertion,
};

std::span<const Kind> all_kinds();
std::string_view name_of(Kind kind);     // "out-of-bounds"
std::string_view summary_of(Kind kind);  // one sentence
std::optional<Kind> kind_named(std::string_view name);

enum class Severity : std::uint8_t { warning, error };

std::string_view name_of(Severity severity);

struct Threads {
  events::Dim3 block{0, 0, 0};
  std::uint32_t warp = 0;
  events::LaneMask lanes = 0;
};

// The earlier of two accesses, or where an undefined value came from.
struct Counterpart {
  std::string kernel{};  // empty for a host call
  events::Site site{};
  std::optional<Threads> threads{};
};

// A finding about a host call, such as a launch or a free, has no site and no threads.
struct Finding {
  Kind kind = Kind::invalid_launch;
  Severity severity = Severity::error;
  std::string message{};
  std::string kernel{};  // as the PTX names it; empty if no kernel is involved
  events::Site site{};
  std::optional<Threads> threads{};
  std::uint64_t count = 1;
  std::optional<Counterpart> other{};
  std::optional<events::Place> place{};
  std::optional<std::size_t> waiver{};  // the first that matches, by its place in their file
};

// Empty for FaultKind::unsupported, which says nothing about the kernel.
std::optional<Finding> finding_of(const events::Fault& fault, std::string_view kernel);

// Adds to the count of an earlier finding of the same kind, kernel and source lines, whose details
// are kept; appends otherwise. With no lines, the instruction decides; with no site, the message.
void merge(std::vector<Finding>& findings, Finding finding);

}  // namespace tilecheck::check
