// A trace that a command reads, and the device that it is replayed on.
#pragma once

#include <fstream>
#include <optional>
#include <string>

#include "sim/devices/profile.h"
#include "traces/file/reader.h"
#include "traces/replay/block_order.h"

namespace tilecheck::cli {

// How a replay differs from the recording.
struct Variation {
  // `key` is one of the names in `keys`, or a key of the profile. Throws std::invalid_argument.
  void set(const std::string& key, const std::string& value);

  static constexpr const char* keys = "device, sm-count, l2-size, l2-policy, block-order";

  std::string device;  // empty for the recorded one
  std::optional<std::uint32_t> sm_count;
  devices::Overrides overrides;
  traces::BlockOrder order;
};

// For a trace that is about to be written.
traces::RecordedDevice describe_device(const std::string& device, std::uint32_t sm_count);

class TraceInput {
 public:
  // Refuses a damaged file at once, unless `partial`. Then replays stop at the damage.
  explicit TraceInput(const std::string& path, bool partial = false);

  [[nodiscard]] devices::Profile device(const Variation& variation) const;
  // `device` is the variation's.
  void replay(const Variation& variation, const devices::Profile& device, stream::TraceSink& sink);

 private:
  std::ifstream file_;
  traces::TraceReader reader_;
  bool partial_;
  bool has_warned_ = false;
};

}  // namespace tilecheck::cli
