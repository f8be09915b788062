#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\033[K";
constexpr std::size_t longest_name = 30;

}  // namespace

Progress::Display Progress::Display::standard_error() {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  return {stderr, is_terminal, 2s, is_terminal ? 500ms : 10s};
}

Progress::Progress(stream::TraceSink& sink, Display display)
    : sink_(sink), display_(display), thread_([this] { watch(); }) {}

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
  if (std::exchange(has_line_, false)) std::fputs(erase_line, display_.file);
}

void Progress::watch() {
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, display_.period, [this] { return is_stopping_; })) {
    if (launch_.kernel && Clock::now() - began_ >= display_.delay) show();
  }
}

void Progress::show() {
  const std::string line =
      fmt::format("tilecheck: launch {}, {}: {} of {} blocks after {} s", launch_.number,
                  printable(function_name(launch_.kernel->name).substr(0, longest_name)),
                  blocks_.load(), launch_.shape.grid.count(), (Clock::now() - began_) / 1s);
  std::fputs((display_.is_terminal ? erase_line + line : line + '\n').c_str(), display_.file);
  has_line_ = display_.is_terminal;
}

}  // namespace tilecheck::cli
