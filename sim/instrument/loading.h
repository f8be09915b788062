// How `tilecheck` has the processes of a run count or mutate the PTX that they load.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/instrument/probes.h"
#include "sim/ptx/module.h"

namespace tilecheck::instrument {

// A folder in which every process leaves each module's text, and shares its counters.
inline constexpr const char* counts_variable = "TILECHECK_COUNTS";
inline constexpr const char* mutant_variable = "TILECHECK_MUTANT";
// The same folder, when a program should say what each of its parts runs, as the property library
// does: in a folder named PART.ANYTHING, what that part has added to each file of counters.
inline constexpr const char* parts_variable = "TILECHECK_PARTS";
// The parts that never meet the mutant, and need not run.
inline constexpr const char* spared_parts_variable = "TILECHECK_SPARED_PARTS";

bool is_counting();

// Parses it, and makes the changes that the environment asks for.
ptx::Module load(const std::string& text);

struct CountedModule {
  ptx::Module module;
  std::vector<std::vector<Passes>> passes;  // by function and instruction
  std::multimap<std::string, std::vector<std::uint64_t>> counters_of_parts{};  // that used it
};

// What a run has left in the folder.
std::vector<CountedModule> read_counts(const std::filesystem::path& folder);
std::set<std::string> read_parts(const std::filesystem::path& folder);

}  // namespace tilecheck::instrument
