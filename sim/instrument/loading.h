// How `tilecheck` has the processes of a run count or mutate the PTX that they load.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/instrument/probes.h"
#include "sim/ptx/module.h"

namespace tilecheck::instrument {

// A folder in which every process leaves each module's text, and shares its counters.
inline constexpr const char* counts_variable = "TILECHECK_COUNTS";
inline constexpr const char* mutant_variable = "TILECHECK_MUTANT";

bool is_counting();

// Parses it, and makes the changes that the environment asks for.
ptx::Module load(const std::string& text);

struct CountedModule {
  ptx::Module module;
  std::vector<std::vector<Passes>> passes;  // by function and instruction
};

// What a run has left in the folder.
std::vector<CountedModule> read_counts(const std::filesystem::path& folder);

}  // namespace tilecheck::instrument
