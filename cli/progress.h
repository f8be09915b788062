// Tells on standard error how far a long launch has got.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

#include "sim/stream/trace.h"

namespace tilecheck::cli {

// Passes a trace on.
class Progress final : public stream::TraceSink {
 public:
  struct Display {
    std::FILE* file = nullptr;
    bool is_terminal = false;           // it gets one line that changes
    std::chrono::milliseconds delay{};  // from the start of a launch
    std::chrono::milliseconds period{};

    static Display standard_error();
  };

  explicit Progress(stream::TraceSink& sink, Display display = Display::standard_error());
  ~Progress() override;

  void on_process(const stream::Process& process) override { sink_.on_process(process); }
  void on_host_event(const stream::HostEvent& event) override { sink_.on_host_event(event); }
  void begin_launch(const stream::LaunchRecord& launch) override;
  void add_block(stream::BlockStream& stream) override;
  void end_launch(stream::LaunchEnd end) override;

 private:
  using Clock = std::chrono::steady_clock;

  void watch();
  void show();

  stream::TraceSink& sink_;
  const Display display_;
  std::atomic<std::uint64_t> blocks_ = 0;
  std::mutex mutex_;  // for the rest
  std::condition_variable stopping_;
  bool is_stopping_ = false;
  bool has_line_ = false;
  stream::LaunchRecord launch_;  // with no kernel between launches
  Clock::time_point began_;
  std::thread thread_;
};

}  // namespace tilecheck::cli
