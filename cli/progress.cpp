#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\033[K";
constexpr std::size_t longest_name = 30;

}  // namespace

Progress::Progress(stream::TraceSink& sink)
    : sink_(sink), is_terminal_(isatty(STDERR_FILENO) != 0), thread_([this] { watch(); }) {}

Progress::~Progress() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  stopping_.notify_one();
  thread_.join();
}

void Progress::begin_launch(const stream::LaunchRecord& launch) {
  {
    const std::scoped_lock lock(mutex_);
    launch_ = launch;
    began_ = Clock::now();
    blocks_ = 0;
  }
  sink_.begin_launch(launch);
}

void Progress::add_block(stream::BlockStream& stream) {
  blocks_.store(stream.block.ordinal + 1, std::memory_order_relaxed);
  sink_.add_block(stream);
}

void Progress::end_launch(stream::LaunchEnd end) {
  sink_.end_launch(end);
  const std::scoped_lock lock(mutex_);
  launch_ = {};
  if (std::exchange(has_line_, false)) std::fputs(erase_line, stderr);
}

void Progress::watch() {
  const auto period = is_terminal_ ? 500ms : 10s;
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, period, [this] { return is_stopping_; })) {
    if (launch_.kernel && Clock::now() - began_ >= 2s) show();
  }
}

void Progress::show() {
  const std::string line =
      fmt::format("tilecheck: launch {}, {}: {} of {} blocks after {} s", launch_.number,
                  printable(function_name(launch_.kernel->name).substr(0, longest_name)),
                  blocks_.load(), launch_.shape.grid.count(), (Clock::now() - began_) / 1s);
  std::fputs((is_terminal_ ? erase_line + line : line + '\n').c_str(), stderr);
  has_line_ = is_terminal_;
}

}  // namespace tilecheck::cli
