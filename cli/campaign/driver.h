// Taking a campaign from wherever it stands to its result.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/campaign/campaign.h"
#include "cli/campaign/schedulers.h"

namespace tilecheck::cli::campaign {

struct Order {
  std::filesystem::path folder;
  std::optional<Plan> plan;  // empty for the one that the folder holds
  Resources resources;
  bool uses_slurm = false;
  unsigned retries = 2;
  std::string json_file;
};

// Begins or resumes it, reports, and returns the exit status.
int drive(const Order& order);

// Only reports what has run so far, even while another process drives it.
int report(const Order& order);

// Throws if there is none.
Campaign existing_campaign(const std::filesystem::path& folder);

}  // namespace tilecheck::cli::campaign
