// A trace as a stream of bytes, for the way from a program to `tilecheck`, and for files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/stream/block_codec.h"
#include "sim/stream/trace.h"
#include "sim/stream/wire.h"

namespace tilecheck::stream {

// Of the records. The bytes do not hold it: a file that stores them must.
inline constexpr std::uint32_t format_version = 1;

class Encoder final : public TraceSink {
 public:
  // It gets whole records: when enough have gathered, and at the end of each launch.
  using Output = std::function<void(std::span<const std::byte>)>;

  explicit Encoder(Output output) : output_(std::move(output)) {}

  void on_process(const Process& process) override;
  void on_host_event(const HostEvent& event) override;
  void begin_launch(const LaunchRecord& launch) override;
  void add_block(BlockStream& stream) override;
  void end_launch(LaunchEnd end) override;
  void flush();

 private:
  std::size_t slot_of(const std::shared_ptr<const KernelRecord>& kernel);
  void end_record(std::uint8_t tag);

  Output output_;
  Writer record_;
  Writer gathered_;
  BlockCodec blocks_;
  std::vector<std::shared_ptr<const KernelRecord>> kernels_;  // as the decoder has them
  std::size_t kernels_sent_ = 0;
};

// The sink sees nothing that an index, a count or the order of calls could make unsafe. Waits may
// still form a cycle. After a TraceError, only abandon() may be called.
class Decoder {
 public:
  explicit Decoder(TraceSink& sink);

  // The bytes may be cut anywhere. Throws TraceError.
  void feed(std::span<const std::byte> bytes);
  // Throws TraceError if the bytes ended within a record or a launch.
  void finish() const;
  // Ends as stopped the launch that is open, if one is.
  void abandon();

  [[nodiscard]] bool is_in_launch() const { return launch_.has_value(); }
  [[nodiscard]] const std::optional<Process>& process() const { return process_; }

 private:
  // Returns how many bytes the whole records took.
  std::size_t read_records(std::span<const std::byte> bytes);
  void read_record(std::uint8_t tag, Reader in);
  void read_kernel(Reader& in);
  void read_launch(Reader& in);
  void read_block(Reader& in);
  void read_end(Reader& in);

  TraceSink& sink_;
  std::vector<std::byte> partial_;  // of a record
  std::optional<Process> process_;
  std::vector<std::shared_ptr<const KernelRecord>> kernels_;
  std::optional<LaunchRecord> launch_;
  BlockCodec blocks_;
  std::vector<BlockStream> cluster_;
  std::uint64_t blocks_read_ = 0;
};

}  // namespace tilecheck::stream
