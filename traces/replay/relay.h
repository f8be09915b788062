// A sink that passes a trace on, for those that change or inspect a part of it.
#pragma once

#include <stdexcept>

#include "sim/stream/trace.h"

namespace tilecheck::traces {

// The trace is sound, but cannot run as it has been asked to. Its message follows a launch's name.
class Unreplayable : public std::runtime_error {
 public:
  Unreplayable(stream::LaunchRecord refused, const std::string& why)
      : std::runtime_error(why), launch(std::move(refused)) {}

  stream::LaunchRecord launch;
};

class Relay : public stream::TraceSink {
 public:
  explicit Relay(stream::TraceSink& next) : next_(next) {}

  void on_process(const stream::Process& process) override { next_.on_process(process); }
  void on_host_event(const stream::HostEvent& event) override { next_.on_host_event(event); }
  void begin_launch(const stream::LaunchRecord& launch) override { next_.begin_launch(launch); }
  void add_block(stream::BlockStream& stream) override { next_.add_block(stream); }
  void end_launch(stream::LaunchEnd end) override { next_.end_launch(end); }

 private:
  stream::TraceSink& next_;
};

}  // namespace tilecheck::traces
