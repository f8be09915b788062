// The mutants of a run's kernels, and what became of them.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/events/launch.h"
#include "sim/instrument/loading.h"
#include "sim/instrument/mutations.h"

namespace tilecheck::cli {

struct Mutant {
  enum class Fate : std::uint8_t { not_reached, survived, finding, status, hang };

  [[nodiscard]] bool is_killed() const { return fate > Fate::survived; }

  std::string id;
  instrument::Change change{};
  // Of its first instruction, and its first that ran if any did.
  std::string kernel{};
  events::Site site{};
  std::uint32_t instructions = 0;
  Fate fate = Fate::not_reached;
  std::string evidence{};         // the finding's kind, or the exit status
  std::set<std::string> parts{};  // of the program, that ran it
};

// In the order of their source lines, each as not reached or survived. Only kernels that were
// launched have any.
std::vector<Mutant> mutants_of(std::span<const instrument::CountedModule> modules);

// "kernel.cu:12: drop-barrier (bar.sync)"
std::string title_of(const Mutant& mutant);
std::string mutants_text(std::span<const Mutant> mutants);

}  // namespace tilecheck::cli
