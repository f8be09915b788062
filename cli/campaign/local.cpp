#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/campaign/schedulers.h"
#include "sim/check/settings.h"

namespace tilecheck::cli::campaign {
namespace {

void start(const Campaign& campaign, std::uint64_t shard, unsigned jobs) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  const std::string log = campaign.shard_file(shard, log_suffix);
  const std::string number = std::to_string(shard);
  const std::string threads = std::to_string(jobs);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a shard");
  if (child > 0) return;
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const int file = open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (getppid() == parent && dup2(file, STDERR_FILENO) >= 0) {
    execl(self.c_str(), self.c_str(), "campaign", "--folder", campaign.folder.c_str(), "--jobs",
          threads.c_str(), "--shard", number.c_str(), nullptr);
  }
  std::perror("tilecheck: cannot start a shard");
  _exit(1);
}

}  // namespace

void run_locally(const Campaign& campaign, std::span<const std::uint64_t> shards,
                 const Resources& resources) {
  const unsigned fitting = std::max(1U, check::Settings{}.host_threads() / resources.jobs);
  const unsigned workers = resources.workers != 0 ? resources.workers : fitting;
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, wait() would not count them
  unsigned running = 0;
  for (const std::uint64_t shard : shards) {
    if (running == workers) {
      wait(nullptr);
      --running;
    }
    start(campaign, shard, resources.jobs);
    ++running;
  }
  for (; running > 0; --running) wait(nullptr);
}

}  // namespace tilecheck::cli::campaign
