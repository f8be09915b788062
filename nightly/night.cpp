#include "nightly/night.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tilecheck::nightly {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"passed",        "not-run",         "kernel-slower",
                             "model-drifted", "simulator-wrong", "kernel-wrong"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view words_of(Verdict verdict) {
  constexpr std::array words{"passed",        "not run",         "kernel slower",
                             "model drifted", "simulator wrong", "kernel wrong"};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string LaunchName::text() const {
  return fmt::format("launch {}{}{} ({}{})", number, section.empty() ? "" : " of ", section, kernel,
                     grid.empty() ? ""
                                  : fmt::format(", grid {}, block {}", fmt::join(grid, "x"),
                                                fmt::join(block, "x")));
}

Verdict ProgramResult::verdict() const {
  return checks.empty() ? Verdict::not_run : std::ranges::max(checks, {}, &Check::verdict).verdict;
}

Verdict Night::verdict() const {
  Verdict worst = programs.empty() ? Verdict::not_run : Verdict::passed;
  for (const ProgramResult& own : programs) worst = std::max(worst, own.verdict());
  return worst;
}

const ProgramResult* Night::program(const std::string& name) const {
  const auto found = std::ranges::find(programs, name, &ProgramResult::name);
  return found != programs.end() ? &*found : nullptr;
}

}  // namespace tilecheck::nightly
