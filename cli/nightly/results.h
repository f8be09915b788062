// The folder that a nightly leaves: its reports, its history and its failures.
#pragma once

#include <filesystem>

#include "cli/nightly/project.h"
#include "nightly/join.h"

namespace tilecheck::cli {

struct ResultFolders {
  std::filesystem::path output;
  std::filesystem::path history;
  bool adds_to_history = true;
};

// So that a night that is cut short does not show the reports of the one before.
void remove_reports(const ResultFolders& folders);

// Joins the halves, writes the reports, and prints the verdicts.
nightly::Verdict publish(const Project& project, const nightly::StoredHalf& gpu,
                         const nightly::StoredHalf& simulator, const ResultFolders& folders);

}  // namespace tilecheck::cli
