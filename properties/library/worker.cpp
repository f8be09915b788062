#include "properties/library/worker.h"

#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <optional>
#include <utility>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

constexpr const char* search_variable = "TILECHECK_WORKER";
constexpr int worker_socket = 198;  // its descriptor in the worker
constexpr double seconds_to_start = 120;
constexpr std::size_t own_subject = SIZE_MAX;  // in a question, for a place among the batteries'

// There is one worker at a time, which may outlast its Worker.
struct {
  pid_t process = 0;
  int socket = -1;
} running;

enum class Stage : std::uint8_t { ready, launching, done, done_and_lost };

std::ostream& operator<<(std::ostream& out, const Choices& choices) {
  out << choices.seed.has_value() << ' ' << choices.seed.value_or(0) << ' ' << choices.list.size();
  for (const auto& [name, value, dropped, range] : choices.list) {
    out << ' ' << std::quoted(name);
    for (const auto number : {value, dropped, range.min, range.max, range.tile, range.multiple}) {
      out << ' ' << number;
    }
  }
  return out << ' ';
}

std::istream& operator>>(std::istream& in, Choices& choices) {
  bool has_seed = false;
  std::uint64_t seed = 0;
  std::size_t count = 0;
  in >> has_seed >> seed >> count;
  choices = {std::vector<Choice>(count), has_seed ? std::optional(seed) : std::nullopt};
  for (auto& [name, value, dropped, range] : choices.list) {
    in >> std::quoted(name) >> value >> dropped >> range.min >> range.max >> range.tile >>
        range.multiple;
  }
  return in;
}

// The socket keeps messages whole.
void send_message(int socket, const std::string& message) {
  while (send(socket, message.data(), message.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

// Empty if the other end has gone; nothing if it has stayed silent.
std::optional<std::string> receive_message(int socket, double seconds) {
  pollfd wanted{socket, POLLIN, 0};
  int ready = 0;
  do {
    ready = poll(&wanted, 1, static_cast<int>(std::min(seconds * 1000, 2e9)));
  } while (ready < 0 && errno == EINTR);
  if (ready == 0) return std::nullopt;
  std::string message(std::max<ssize_t>(recv(socket, nullptr, 0, MSG_PEEK | MSG_TRUNC), 0), '\0');
  if (recv(socket, message.data(), message.size(), 0) != std::ssize(message)) message.clear();
  return message;
}

void send_verdict(Stage stage, const Verdict& verdict) {
  constexpr std::size_t longest_text = 32 << 10;
  std::ostringstream out;
  out << static_cast<int>(stage) << ' ' << static_cast<int>(verdict.status) << ' '
      << verdict.launched << ' ' << verdict.made
      << std::quoted(verdict.reason.substr(0, longest_text)) << ' '
      << std::quoted(verdict.input.substr(0, longest_text));
  send_message(worker_socket, out.str());
}

Stage read_verdict(const std::string& message, Verdict& verdict) {
  std::istringstream in(message);
  int stage = 0;
  int status = 0;
  in >> stage >> status >> verdict.launched >> verdict.made >> std::quoted(verdict.reason) >>
      std::quoted(verdict.input);
  verdict.status = static_cast<Verdict::Status>(status);
  return static_cast<Stage>(stage);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace

std::vector<Subject>& battery_subjects() {
  static std::vector<Subject> subjects;
  return subjects;
}

Worker::Worker(Errand errand) : errand_(std::move(errand)) {
  if (!errand_.battery) stop();
}

Worker::~Worker() {
  if (!errand_.battery || has_seen_a_failure_) stop();
}

void Worker::start() {
  std::vector<std::string> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  words.insert(words.end(),
               {"--gtest_filter=" + errand_.test, "--gtest_output=", "--gtest_repeat=1"});
  std::vector<std::string> environment{text(search_variable, '=', errand_.search)};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (setting.starts_with("GTEST_SHARD_") || setting.starts_with("GTEST_TOTAL_SHARDS=")) continue;
    environment.emplace_back(setting);
  }

  int ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Invalid(text("cannot start a process for the cases: ", std::strerror(errno)));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], worker_socket);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawn(&running.process, "/proc/self/exe", &actions, nullptr,
                                pointers_to(words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  running.socket = ends[0];
  if (error != 0) running.process = 0;
  const std::string greeting = receive_message(running.socket, seconds_to_start).value_or("");
  Verdict verdict{Verdict::Status::invalid,
                  "the process for the cases did not reach this search: does the test do the same "
                  "in every run?"};
  if (error != 0)
    verdict.reason = text("cannot start a process for the cases: ", std::strerror(error));
  if (!greeting.empty()) read_verdict(greeting, verdict);
  if (verdict.status == Verdict::Status::invalid) {
    stop();
    throw Invalid(verdict.reason);
  }
}

int Worker::stop() {
  int status = 0;
  if (running.process != 0) {
    kill(running.process, SIGKILL);
    while (waitpid(running.process, &status, 0) < 0 && errno == EINTR) {
    }
  }
  if (running.socket >= 0) close(running.socket);
  running.process = 0;
  running.socket = -1;
  return status;
}

Verdict Worker::judge(const Question& question) {
  if (running.process == 0) start();
  std::ostringstream out;
  out << errand_.battery.value_or(own_subject) << ' ' << question.choices << question.explain << ' '
      << std::quoted(question.section);
  send_message(running.socket, out.str());
  Verdict verdict{.made = question.choices};
  for (;;) {
    const std::optional<std::string> message = receive_message(running.socket, errand_.seconds);
    if (!message || message->empty()) {
      const int status = stop();
      verdict.status = Verdict::Status::failed;
      verdict.reason += !message
                            ? text("it hung: there was no result after ", errand_.seconds, " s\n")
                        : WIFSIGNALED(status)
                            ? text("the process was ended by ", strsignal(WTERMSIG(status)), '\n')
                            : text("the process exited with status ", WEXITSTATUS(status), '\n');
      return verdict;
    }
    const Stage stage = read_verdict(*message, verdict);
    if (stage == Stage::done_and_lost) stop();
    has_seen_a_failure_ = has_seen_a_failure_ || verdict.status == Verdict::Status::failed;
    if (stage != Stage::launching) return verdict;
  }
}

bool is_worker() { return std::getenv(search_variable) != nullptr; }

void serve(int search, const Subject& subject) {
  if (variable(search_variable) != std::to_string(search)) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Verdict greeting;
  if (const cudaError_t status = cudaFree(nullptr); status != cudaSuccess) {
    greeting = {Verdict::Status::invalid,
                text("there is no GPU to use (", cudaGetErrorString(status),
                     "); `tilecheck run` runs this program on the simulator")};
  }
  send_verdict(Stage::ready, greeting);
  for (;;) {
    std::istringstream in(receive_message(worker_socket, -1).value_or(""));
    Question question;
    std::size_t which = own_subject;
    if (!(in >> which >> question.choices >> question.explain >> std::quoted(question.section)))
      std::_Exit(0);
    const auto& [describe, property, options] =
        which == own_subject ? subject : battery_subjects().at(which);
    const Verdict verdict = judge(describe, property, options, question, [](const Verdict& so_far) {
      send_verdict(Stage::launching, so_far);
    });
    send_verdict(cudaDeviceSynchronize() == cudaSuccess ? Stage::done : Stage::done_and_lost,
                 verdict);
  }
}

}  // namespace tilecheck::properties
