// Writes down the launches of one process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "nightly/capture/format.h"
#include "nightly/capture/mirrors.h"
#include "nightly/capture/target.h"

namespace tilecheck::nightly {

class Recorder {
 public:
  // The recorder, for one thread at a time. It is absent in a call that another captured call
  // makes, as the runtime's do of the driver's, and outside a nightly.
  class Turn {
   public:
    Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    explicit operator bool() const { return recorder_ != nullptr; }
    Recorder* operator->() const { return recorder_; }

   private:
    Recorder* recorder_ = nullptr;
  };

  void begin_section(std::string name);
  void note_new_memory(std::uint64_t address, std::uint64_t bytes);
  // While a stream is captured into a graph, nothing may wait for the device.
  void count_stream_captures(int change) { stream_captures_ += change; }
  [[nodiscard]] bool captures_a_stream() const { return stream_captures_ > 0; }
  // Gives what `start` gives, which is CUDA's status.
  int launch(const std::function<Launch()>& describe, const std::function<int()>& start);

  const Target target;
  Mirrors mirrors;

 private:
  explicit Recorder(std::string folder);
  static Recorder* instance();
  void write(const Record& record);

  std::mutex mutex_;
  std::string folder_;
  std::string section_;
  bool has_written_section_ = false;
  int stream_captures_ = 0;
  pid_t process_ = 0;
  std::string file_;
  std::uint64_t bytes_written_ = 0;
};

}  // namespace tilecheck::nightly
