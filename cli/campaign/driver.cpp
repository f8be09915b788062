#include "cli/campaign/driver.h"

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>

#include "cli/campaign/journal.h"
#include "cli/campaign/locked_file.h"
#include "cli/campaign/result.h"
#include "cli/files.h"
#include "cli/nvcc.h"
#include "cli/text.h"

namespace tilecheck::cli::campaign {
namespace {

namespace fs = std::filesystem;

// Once, for all the seeds.
std::string compiled(const Plan& plan) {
  Supervisor supervisor;
  const TemporaryFolder folder;
  return read_text(compile(plan.program, folder.path(), Installation::find(), supervisor),
                   SIZE_MAX);
}

Campaign begin_or_resume(const Order& order) {
  std::optional<Campaign> campaign = Campaign::load(order.folder);
  // A finished one gives its result even when its program is long gone.
  if (!order.plan && unfinished_shards(campaign.value()).empty()) return *campaign;
  const Plan plan = campaign ? campaign->plan : order.plan.value();
  plan.require_unchanged_files();
  if (const std::string difference = plan.difference_from(order.plan.value_or(plan));
      !difference.empty()) {
    throw std::runtime_error(
        fmt::format("{} holds another campaign, whose {}; remove it, or choose another --folder",
                    order.folder.string(), printable(difference)));
  }
  // Before anything is stored, so that a mistake in the source can simply be mended.
  const bool compiles = plan.compiles() && !(campaign && fs::exists(campaign->compiled_program()));
  const std::string program = compiles ? compiled(plan) : "";
  if (!campaign) campaign = Campaign::create(order.folder, plan);
  if (compiles) OutputFile(campaign->compiled_program()).write(program);
  if (plan.compiles()) {
    fs::permissions(campaign->compiled_program(), fs::perms::owner_exec, fs::perm_options::add);
  }
  fs::create_directories(campaign->shard_file(0, "").parent_path());
  return *campaign;
}

void run_rounds(const Campaign& campaign, const Order& order) {
  const auto run = order.uses_slurm ? run_on_slurm : run_locally;
  for (unsigned round = 0; round <= order.retries; ++round) {
    const std::vector<std::uint64_t> shards = unfinished_shards(campaign);
    if (shards.empty()) return;
    if (round > 0) fmt::print(stderr, "tilecheck: retrying {}\n", counted(shards.size(), "shard"));
    run(campaign, shards, order.resources);
  }
}

std::optional<OutputFile> open_json(const Campaign& campaign, const Order& order) {
  if (order.json_file.empty()) return std::nullopt;
  require_different(order.json_file, {campaign.plan_file(), campaign.compiled_program()});
  return OutputFile(order.json_file);
}

int tell(const Result& result, std::optional<OutputFile>& json) {
  fmt::print(stderr, "{}", result.text());
  if (json) json->write(result.json());
  return result.exit_status();
}

}  // namespace

Campaign existing_campaign(const fs::path& folder) {
  if (std::optional<Campaign> campaign = Campaign::load(folder)) return *campaign;
  throw UsageError(fmt::format("no program was given, and {} holds no campaign", folder.string()));
}

int drive(const Order& order) {
  if (order.uses_slurm) require_slurm();
  if (!order.plan) existing_campaign(order.folder);
  std::error_code error;
  fs::create_directories(order.folder, error);
  if (error) throw std::system_error(error, "cannot make the folder " + order.folder.string());
  const LockedFile folder(order.folder, O_RDONLY | O_DIRECTORY);
  if (!folder.try_lock()) {
    throw std::runtime_error("another tilecheck is running the campaign in " +
                             order.folder.string() + "; --so-far shows its results");
  }
  const Campaign campaign = begin_or_resume(order);
  std::optional<OutputFile> json = open_json(campaign, order);
  const std::uint64_t seeds_run = Result(campaign).seeds_run();
  fmt::print(stderr, "tilecheck: {} in {}, kept in {}{}\n", counted(campaign.plan.seeds, "seed"),
             counted(campaign.plan.shards, "shard"), printable(fs::proximate(order.folder)),
             seeds_run == 0 ? "" : fmt::format("; resuming, with {} already run", seeds_run));

  if (order.uses_slurm) wait_for_slurm(campaign);  // for the jobs of a command that was stopped
  run_rounds(campaign, order);

  const Result result(campaign);
  OutputFile(order.folder / "result.json").write(result.json());
  return tell(result, json);
}

int report(const Order& order) {
  const Campaign campaign = existing_campaign(order.folder);
  std::optional<OutputFile> json = open_json(campaign, order);
  return tell(Result(campaign), json);
}

}  // namespace tilecheck::cli::campaign
