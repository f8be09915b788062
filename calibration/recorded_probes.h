// The probes' launches, recorded once so that a fit can replay each many times.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "sim/stream/codec.h"

namespace tilecheck::calibration {

class RecordedProbes final : public stream::TraceSink {
 public:
  void on_host_event(const stream::HostEvent& event) override;
  void begin_launch(const stream::LaunchRecord& launch) override;
  void add_block(stream::BlockStream& stream) override { encoder_->add_block(stream); }
  void end_launch(stream::LaunchEnd end) override { encoder_->end_launch(end); }

  [[nodiscard]] std::size_t size() const { return launches_.size(); }
  // The allocations before that launch, and the launch.
  void replay(std::size_t index, stream::TraceSink& sink) const;

 private:
  std::vector<stream::HostEvent> allocations_;
  std::vector<std::vector<std::byte>> launches_;
  std::optional<stream::Encoder> encoder_;
};

}  // namespace tilecheck::calibration
