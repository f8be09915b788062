#include "cli/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/process/child.hpp>
#include <boost/process/env.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;
namespace bp = boost::process;

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// The program, and those of its descendants that we inherited when their parents ended.
void signal_children(int signal) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    std::string stat;
    if (!std::getline(std::ifstream(entry.path() / "stat"), stat)) continue;
    // "id (name) state parent group ...", where the name may hold anything.
    pid_t id = 0;
    char state = 0;
    pid_t parent = 0;
    pid_t group = 0;
    std::istringstream(stat) >> id;
    std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent >> group;
    if (id > 0 && parent == getpid() && group == getpgrp()) kill(id, signal);
  }
}

// Reaps the children in our process group that have ended, and says if any is left. A daemon has
// left the group.
bool stragglers_remain() {
  pid_t reaped = 0;
  while ((reaped = waitpid(0, nullptr, WNOHANG)) > 0) {
  }
  return reaped == 0;
}

// Each generation becomes our children when its parents die.
void kill_descendants() {
  while (stragglers_remain()) {
    signal_children(SIGKILL);
    usleep(1000);
  }
}

void silence_streams() {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, stream);
}

bool send_streams_to(const fs::path& log_file) {
  silence_streams();
  const int log = open(log_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  return log >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0;
}

Ending ending_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return {.status = WEXITSTATUS(wait_status)};
  return {.status = 128 + WTERMSIG(wait_status), .signal = WTERMSIG(wait_status)};
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(name) : std::nullopt;
  }
  std::istringstream folders(environment_variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    if (is_executable(candidate)) return candidate;
  }
  return std::nullopt;
}

Supervisor::Supervisor() {
  sigemptyset(&handled_);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&handled_, signal);  // ignored under nohup, say
  }
  sigaddset(&handled_, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, children would leave no status
  sigprocmask(SIG_BLOCK, &handled_, &original_mask_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Supervisor::~Supervisor() {
  std::fflush(nullptr);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  if (fatal_signal_ != 0) raise(fatal_signal_);
}

Ending Supervisor::run(const Invocation& invocation) {
  bp::environment environment = boost::this_process::environment();
  for (const auto& [name, value] : invocation.environment) environment.set(name, value);
  // Boost's own list of arguments cannot hold an empty one.
  std::vector<char*> words{const_cast<char*>(invocation.program.c_str())};
  for (const std::string& word : invocation.arguments) {
    words.push_back(const_cast<char*>(word.c_str()));
  }
  words.push_back(nullptr);
  const auto prepare_child = [&](auto& executor) {
    executor.cmd_line = words.data();
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // a timeout that kills us must not leave it running
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    if (invocation.is_silent) silence_streams();
    if (!invocation.log_file.empty() && !send_streams_to(invocation.log_file)) {
      executor.set_error({errno, std::generic_category()}, "cannot redirect its output");
    }
    if (!invocation.output_file.empty() &&
        std::freopen(invocation.output_file.c_str(), "w", stdout) == nullptr) {
      executor.set_error({errno, std::generic_category()}, "cannot redirect its output");
    }
    if (!invocation.folder.empty() && chdir(invocation.folder.c_str()) != 0) {
      executor.set_error({errno, std::generic_category()}, "cannot enter its folder");
    }
  };
  std::fflush(nullptr);  // or the child would write what is buffered a second time
  try {
    bp::child child(bp::exe = invocation.program.string(), environment,
                    bp::extend::on_exec_setup = prepare_child);
    child.detach();
    return wait_for(child.id(), invocation.has_run_enough);
  } catch (const bp::process_error& error) {
    throw std::runtime_error(
        fmt::format("cannot run {}: {}", invocation.program.string(), error.code().message()));
  }
}

Ending Supervisor::wait_for(int child, const std::function<bool()>& has_run_enough) {
  const auto start = std::chrono::steady_clock::now();
  // Becoming a daemon sends us no signal, so we also look up now and then.
  constexpr timespec tick{.tv_sec = 0, .tv_nsec = 100'000'000};
  constexpr int ticks_before_notice = 20;
  std::optional<Ending> ending;
  int stop_signal = 0;
  int ticks = 0;
  while (!ending || stragglers_remain()) {
    siginfo_t info{};
    const int signal = sigtimedwait(&handled_, &info, &tick);
    if (signal > 0 && signal != SIGCHLD) {
      stop_signal = signal;
      // The terminal signals the whole group by itself.
      if (!ending && info.si_code != SI_KERNEL) kill(child, signal);
    }
    int status = 0;
    for (pid_t id = 0; !ending && (id = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (id == child) ending = ending_of(status);
    }
    if (ending && stop_signal != 0) {
      signal_children(SIGTERM);  // background jobs ignore SIGINT
      if (ending->signal == stop_signal || stragglers_remain()) fatal_signal_ = stop_signal;
      break;
    }
    if (has_run_enough && (!ending || stragglers_remain()) && has_run_enough()) {
      if (!ending) {
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
        ending = ending_of(status);
      }
      ending->was_stopped = true;
      kill_descendants();
    }
    if (ending && ++ticks == ticks_before_notice) {
      fmt::print(stderr, "tilecheck: waiting for processes that the program left running\n");
    }
  }
  ending->was_interrupted = stop_signal != 0;
  ending->duration = std::chrono::steady_clock::now() - start;
  return *ending;
}

}  // namespace tilecheck::cli
