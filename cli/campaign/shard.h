// Running one shard's seeds, each as a `tilecheck run` of its own.
#pragma once

#include <cstdint>

#include "cli/campaign/campaign.h"

namespace tilecheck::cli::campaign {

// Runs those that have no result yet, with `jobs` host threads each. False if one is left without,
// because something other than the program ended it; standard error then says why.
bool run_shard(const Campaign& campaign, std::uint64_t shard, unsigned jobs);

}  // namespace tilecheck::cli::campaign
