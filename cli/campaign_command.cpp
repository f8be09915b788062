#include <algorithm>
#include <filesystem>

#include "cli/campaign/driver.h"
#include "cli/campaign/result.h"
#include "cli/campaign/shard.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/simulation.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_seeds = 1'000'000'000;
constexpr std::uint64_t most_shards = 100'000;
constexpr std::uint64_t longest_time_limit = 366 * 24 * 3600;
constexpr unsigned most_threads = 1024;
constexpr std::uint64_t no_shard = UINT64_MAX;

campaign::Plan completed(campaign::Plan plan, const Request& request) {
  const Simulation simulation(request);
  if (!request.json_file.empty()) simulation.require_spare(request.json_file);
  if (plan.seeds - 1 > UINT64_MAX - plan.first_seed) throw UsageError("the seeds would pass 2^64");
  plan.shards = std::min(plan.shards, plan.seeds);
  plan.command = request.command;
  plan.options = request.options;
  plan.program = plan.add_checksum(simulation.program());
  plan.working_folder = fs::current_path();
  plan.rc_params = environment_variable("RC_PARAMS");
  if (plan.rc_params.find("seed=") != std::string::npos) {
    throw UsageError("the seed in RC_PARAMS would give every run the same cases; take it out");
  }
  const check::Settings& settings = request.settings;
  if (!settings.waivers_file.empty()) plan.add_checksum(settings.waivers_file);
  if (std::ranges::count(devices::built_in_profiles(), settings.device) == 0) {
    plan.add_checksum(settings.device);
  }
  return plan;
}

int run_one_shard(const campaign::Order& order, std::uint64_t shard) {
  const campaign::Campaign campaign = campaign::existing_campaign(order.folder);
  if (shard >= campaign.plan.shards) throw UsageError("--shard: the campaign has fewer shards");
  return run_shard(campaign, shard, order.resources.jobs) ? 0 : campaign::status_unfinished;
}

void add_resource_options(Options& options, campaign::Order& order) {
  campaign::Resources& resources = order.resources;
  options.add_number("jobs,j", "Host threads for each shard (default: 1)", resources.jobs, 1,
                     most_threads);
  options.add_number("workers", "Shards at a time (default: as many as fit)", resources.workers, 1,
                     most_shards);
  options.add_number("retries", "How often a failed shard is tried again (default: 2)",
                     order.retries, 0, 100);
  options.add_flag("slurm", "Run the shards as a Slurm job array", order.uses_slurm);
  options.add("sbatch", "OPTION", "One word for sbatch, as in --sbatch=--partition=cpu; may repeat",
              [&](const std::string& word) {
                if (!word.starts_with('-')) throw UsageError("expected a word like --time=60");
                resources.sbatch_options.push_back(word);
              });
}

}  // namespace

int campaign_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck campaign [OPTION...] [--] [PROGRAM [ARGUMENT...]]\n\n"
      "Runs PROGRAM on the simulator under many seeds, on this machine's cores or on Slurm, and\n"
      "reports each distinct problem once. The same command, or one with no PROGRAM, resumes it.",
      "Exit status: 66 for an error found, 1 if the program failed, hung or launched nothing,\n"
      "2 for a wrong call, 67 for something unsupported, 75 if some seeds could not be run.");
  campaign::Order order;
  campaign::Plan plan;
  Request request;
  Arguments plan_options;
  std::string folder = "tilecheck-campaign";
  std::uint64_t shard = no_shard;
  bool only_reports = false;
  options.add("folder", "FOLDER", "Where its state is kept (default: " + folder + ")", folder);
  options.echo_into(&plan_options);
  options.add_number("seeds", "How many seeds (default: 100)", plan.seeds, 1, most_seeds);
  options.add_number("first-seed", "The first of them (default: 0)", plan.first_seed);
  options.add_number("shards", "How many parts to split them into (default: 100)", plan.shards, 1,
                     most_shards);
  options.add_number("time-limit", "Stop a seed after N seconds (default: 600)", plan.time_limit, 1,
                     longest_time_limit);
  add_check_options(options, request);
  add_resource_options(options, order);
  options.add_number("shard", "Run only this shard of a campaign that has begun, as a worker does",
                     shard, 0, most_shards);
  options.add_flag("so-far", "Run nothing, and report the seeds that have ended", only_reports);
  options.add("json", "FILE", "Also write the result here", request.json_file);
  options.add_rest(request.command);
  if (!options.parse(arguments)) return 0;

  if (request.command.empty() && !(plan_options.empty() && request.options.empty())) {
    throw UsageError("no program was given");
  }
  if (!order.uses_slurm && !order.resources.sbatch_options.empty()) {
    throw UsageError("--sbatch needs --slurm");
  }
  order.folder = fs::weakly_canonical(fs::absolute(folder));
  order.json_file = request.json_file;
  if (!request.command.empty()) {
    if (only_reports || shard != no_shard) throw UsageError("--so-far and --shard take no program");
    order.plan = completed(plan, request);
  }
  if (only_reports) return report(order);
  return shard != no_shard ? run_one_shard(order, shard) : drive(order);
}

}  // namespace tilecheck::cli
