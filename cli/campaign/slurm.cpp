#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "cli/campaign/schedulers.h"
#include "cli/files.h"
#include "cli/process.h"
#include "cli/text.h"

namespace tilecheck::cli::campaign {
namespace {

using namespace std::chrono_literals;

// Paths come as its arguments, so no shell ever reads them as code.
constexpr const char* job_script = R"(#!/bin/sh
exec "$@" --shard "$SLURM_ARRAY_TASK_ID" 2>>"shards/$SLURM_ARRAY_TASK_ID.log"
)";
constexpr std::chrono::milliseconds first_pause = 250ms;
constexpr std::chrono::milliseconds longest_pause = 15s;
// A busy controller times out now and then.
constexpr int most_failed_polls = 5;

std::string job_name(const Campaign& campaign) { return "tilecheck-" + campaign.id; }

// For Slurm's own messages, such as why it ended a task. It would take these characters for a
// pattern, even in the name of the folder that the path is relative to.
std::string slurm_log(const Campaign& campaign) {
  const bool is_plain = campaign.folder.native().find_first_of("%\\") == std::string::npos;
  return is_plain ? "shards/%a.log" : "/dev/null";
}

struct Reply {
  int status = 0;
  std::string output;
  std::string errors;
};

Reply ask(const char* command, Arguments arguments) {
  Supervisor supervisor;
  const TemporaryFolder folder;
  const Invocation invocation{.program = find_program(command).value_or(command),
                              .arguments = std::move(arguments),
                              .output_file = folder.path() / "output",
                              .log_file = folder.path() / "errors"};
  const int status = supervisor.run(invocation).status;
  std::string errors = printable(read_text(invocation.log_file));
  if (errors.ends_with('\n')) errors.pop_back();
  return {status, read_text(invocation.output_file), errors};
}

// "0-3,7"
std::string ranges_of(std::span<const std::uint64_t> shards) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < shards.size(); first = ++last) {
    while (last + 1 < shards.size() && shards[last + 1] == shards[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", shards[first]);
    if (last > first) text += fmt::format("-{}", shards[last]);
  }
  return text;
}

// Jobs may wait for ever, as for a partition that is down.
void tell_new_reasons(const std::string& queue, std::set<std::string>& told) {
  std::istringstream lines(queue);
  for (std::string state, reason; lines >> state && std::getline(lines >> std::ws, reason);) {
    if (state != "PENDING" || !told.insert(reason).second) continue;
    fmt::print(stderr, "tilecheck: Slurm keeps some shards waiting: {}\n", printable(reason));
  }
}

}  // namespace

void require_slurm() {
  for (const char* const command : {"sbatch", "squeue"}) {
    if (find_program(command)) continue;
    throw std::runtime_error(
        fmt::format("{} is not on PATH; leave out --slurm to use this machine's cores", command));
  }
}

void run_on_slurm(const Campaign& campaign, std::span<const std::uint64_t> shards,
                  const Resources& resources) {
  const std::string script = campaign.folder / "shard.sh";
  OutputFile(script).write(job_script);
  const std::string jobs = std::to_string(resources.jobs);
  const std::string throttle = resources.workers != 0 ? fmt::format("%{}", resources.workers) : "";
  // A job that fails to start would be requeued and held. The user's options may override these.
  Arguments words{"--export=ALL", "--no-requeue", "--cpus-per-task=" + jobs};
  words.insert(words.end(), resources.sbatch_options.begin(), resources.sbatch_options.end());
  words.insert(
      words.end(),
      {"--parsable", "--job-name=" + job_name(campaign), "--array=" + ranges_of(shards) + throttle,
       "--chdir=" + campaign.folder.string(), "--output=" + slurm_log(campaign),
       "--open-mode=append", script, std::filesystem::read_symlink("/proc/self/exe"), "campaign",
       "--folder", campaign.folder, "--jobs", jobs});
  const Reply reply = ask("sbatch", words);
  if (reply.status != 0) throw std::runtime_error("Slurm refused the job:\n" + reply.errors);
  fmt::print(stderr,
             "tilecheck: Slurm job {} runs {}. It goes on if you stop this command; "
             "'scancel --name {}' ends it\n",
             printable(reply.output.substr(0, reply.output.find_first_of(";\n"))),
             counted(shards.size(), "shard"), job_name(campaign));
  wait_for_slurm(campaign);
}

void wait_for_slurm(const Campaign& campaign) {
  std::set<std::string> told{"None", "Priority", "Resources", "JobArrayTaskLimit"};
  int failures = 0;
  for (auto pause = first_pause;; pause = std::min(pause * 5 / 4, longest_pause)) {
    const Reply reply =
        ask("squeue", {"--noheader", "--all", "--name=" + job_name(campaign), "--format=%T %r"});
    if (reply.status == 0 && reply.output.empty()) return;
    failures = reply.status == 0 ? 0 : failures + 1;
    if (failures == most_failed_polls) {
      throw std::runtime_error("squeue keeps failing; the same command resumes the campaign:\n" +
                               reply.errors);
    }
    tell_new_reasons(reply.output, told);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace tilecheck::cli::campaign
