// Reads a trace file, as a stream.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/trace.h"
#include "sim/stream/wire.h"
#include "traces/file/format.h"

namespace tilecheck::traces {

// Its message names the chunk. Those before it were sound.
class DamagedTrace : public stream::TraceError {
 public:
  using TraceError::TraceError;
};

bool begins_like_a_trace(std::string_view start);

// Throws TraceError, with messages that start with `name`.
class TraceReader {
 public:
  // Reads as far as the device.
  TraceReader(std::istream& file, std::string name);

  [[nodiscard]] const RecordedDevice& device() const { return device_; }
  [[nodiscard]] bool can_rewind() const { return records_start_ >= 0; }

  // Each of these reads to the end. The first only compares checksums, which is quick. The second
  // ends the launch that is open as stopped before it throws DamagedTrace.
  void verify();
  void replay(stream::TraceSink& sink);

 private:
  void read_header();
  void rewind();
  // False at the end chunk.
  bool read_records();
  format::ChunkKind read_chunk();
  std::size_t read(void* to, std::size_t bytes);
  [[noreturn]] void refuse(std::string_view why) const;
  [[noreturn]] void refuse_chunk(std::string_view why) const;

  std::istream& file_;
  std::string name_;
  RecordedDevice device_;
  std::int64_t records_start_ = -1;  // as the stream tells it, unless it is a pipe
  std::uint64_t first_records_offset_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t chunk_offset_ = 0;
  std::uint32_t chunks_ = 0;  // begun
  std::vector<std::byte> content_;
};

}  // namespace tilecheck::traces
