// Writes a trace file, as a stream.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/stream/codec.h"
#include "traces/file/format.h"

struct ZSTD_CCtx_s;

namespace tilecheck::traces {

class TraceWriter final : public stream::TraceSink {
 public:
  // What `output` throws passes through the sink's calls.
  TraceWriter(const RecordedDevice& device, stream::Encoder::Output output);
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;

  void on_process(const stream::Process& process) override { encoder_.on_process(process); }
  void on_host_event(const stream::HostEvent& event) override { encoder_.on_host_event(event); }
  void begin_launch(const stream::LaunchRecord& launch) override { encoder_.begin_launch(launch); }
  void add_block(stream::BlockStream& stream) override { encoder_.add_block(stream); }
  void end_launch(stream::LaunchEnd end) override;
  // Without this, readers take the file for one that was cut short.
  void finish();

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t complete_launches() const { return launches_; }

 private:
  void end_chunk();
  void compress(std::span<const std::byte> records, int directive);
  void write_chunk(format::ChunkKind kind, std::span<const std::byte> content);
  void write(std::span<const std::byte> bytes);

  stream::Encoder::Output output_;
  stream::Encoder encoder_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::vector<std::byte> chunk_;
  std::size_t filled_ = 0;
  std::uint32_t chunks_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t launches_ = 0;
};

}  // namespace tilecheck::traces
