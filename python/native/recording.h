// Writes the trace that this process sends to a folder.
#pragma once

#include <string>

#include "cli/atomic_file.h"
#include "cli/trace_input.h"
#include "sim/check/settings.h"
#include "sim/stream/channel.h"
#include "traces/file/writer.h"

namespace tilecheck::python {

// Make it before the simulator has these settings, and finish it once it has others again.
class Recording {
 public:
  Recording(const std::string& path, const check::Settings& settings)
      : file_(path),
        writer_(cli::describe_device(settings.device, settings.sm_count),
                [this](std::span<const std::byte> bytes) { file_.write(bytes); }),
        receiver_(settings.trace_folder, writer_) {}

  // Without this, the file never gets its name.
  void finish() {
    receiver_.finish();
    writer_.finish();
    file_.commit();
  }

 private:
  cli::AtomicFile file_;
  traces::TraceWriter writer_;
  stream::Receiver receiver_;
};

}  // namespace tilecheck::python
