#include "calibration/recorded_probes.h"

namespace tilecheck::calibration {

void RecordedProbes::on_host_event(const stream::HostEvent& event) {
  using Kind = stream::HostEvent::Kind;
  if (event.kind == Kind::allocation || event.kind == Kind::release) allocations_.push_back(event);
}

void RecordedProbes::begin_launch(const stream::LaunchRecord& launch) {
  launches_.emplace_back();
  encoder_.emplace([this](std::span<const std::byte> bytes) {
    launches_.back().insert(launches_.back().end(), bytes.begin(), bytes.end());
  });
  encoder_->on_process({});
  for (const stream::HostEvent& event : allocations_) encoder_->on_host_event(event);
  encoder_->begin_launch(launch);
}

void RecordedProbes::replay(std::size_t index, stream::TraceSink& sink) const {
  stream::Decoder(sink).feed(launches_.at(index));
}

}  // namespace tilecheck::calibration
