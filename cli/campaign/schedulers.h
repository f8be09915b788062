// The two ways to get shards run. Each returns once all have ended, whether or not they finished:
// only their journals say that. What a shard prints goes to its log, in the campaign's folder.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "cli/campaign/campaign.h"

namespace tilecheck::cli::campaign {

struct Resources {
  unsigned jobs = 1;     // host threads for each shard
  unsigned workers = 0;  // shards at a time; 0 for as many as fit
  Arguments sbatch_options;
};

inline constexpr const char* log_suffix = ".log";

// The shards stop if this process dies.
void run_locally(const Campaign& campaign, std::span<const std::uint64_t> shards,
                 const Resources& resources);

// Throws unless sbatch and squeue are on PATH.
void require_slurm();
// As one job array, which goes on if this process dies.
void run_on_slurm(const Campaign& campaign, std::span<const std::uint64_t> shards,
                  const Resources& resources);
// Until the queue holds none of the campaign's jobs.
void wait_for_slurm(const Campaign& campaign);

}  // namespace tilecheck::cli::campaign
