// What a process writes about its launches, on a GPU or on the simulator: `capture_magic`, then
// records, each after its length. A process that is killed leaves all the records before that.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/wire.h"

namespace tilecheck::nightly {

inline constexpr std::string_view capture_magic = "tilecheck launches 1\n";

// What `tilecheck nightly` tells the library.
inline constexpr const char* capture_folder_variable = "TILECHECK_CAPTURE";
inline constexpr const char* capture_target_variable = "TILECHECK_CAPTURE_TARGET";
inline constexpr const char* capture_limit_variable = "TILECHECK_CAPTURE_BYTES";

inline constexpr std::size_t word_bytes = 8;

// Adjacent words of which a launch changed some byte, as it left them.
struct Patch {
  std::uint64_t offset = 0;
  std::string words{};
  std::string changed{};  // a byte for each word, with a bit for each of its bytes

  bool operator==(const Patch&) const = default;
};

struct Span {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t digest = 0;  // of unordered entries, whatever their order

  [[nodiscard]] bool holds(std::uint64_t place) const { return place - offset < bytes; }
};

// An allocation or a module's variable, at one launch.
struct Buffer {
  std::string name{};  // the same on both targets
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool is_captured = false;  // or else it was too large

  // Before the launch.
  bool host_changed = false;
  std::uint64_t digest = 0;
  std::uint64_t portable_digest = 0;  // with each pointer as a buffer and an offset

  // After it.
  std::vector<Patch> patches{};
  std::vector<Span> unordered{};

  // Only the simulator knows these.
  bool was_read = false;
  bool was_written = false;
  std::vector<Span> undefined{};
};

// A kernel or a graph. It is written before it starts, and again if it ends.
struct Launch {
  std::string kernel{};                // as the PTX names it
  std::vector<std::uint64_t> shape{};  // the grid and the block; none for a graph
  std::vector<std::string> arguments{};

  bool has_ended = false;
  std::uint32_t error = 0;  // CUDA's number
  std::vector<Buffer> buffers{};

  // Only the simulator knows these.
  std::vector<std::string> kernels{};  // that it ran
  std::string excuse{};                // why a GPU may give another result
  bool has_finding = false;            // which is then the excuse
  bool wrote_elsewhere = false;
};

struct Record {
  std::string section{};  // its name, if the launch begins one
  Launch launch{};
};

// For a stream::Writer and a stream::Reader alike.
template <class Wire, class SomeBuffer>
void transfer_buffer(Wire& wire, SomeBuffer& buffer) {
  const auto fields = [&](auto&... values) { (wire.field(values), ...); };
  const auto span = [&](auto& own) { fields(own.offset, own.bytes, own.digest); };
  fields(buffer.name, buffer.address, buffer.bytes, buffer.is_captured, buffer.host_changed,
         buffer.digest, buffer.portable_digest, buffer.was_read, buffer.was_written);
  wire.list(buffer.patches, [&](auto& patch) { fields(patch.offset, patch.words, patch.changed); });
  wire.list(buffer.unordered, span);
  wire.list(buffer.undefined, span);
}

template <class Wire, class SomeRecord>
void transfer_record(Wire& wire, SomeRecord& record) {
  const auto fields = [&](auto&... values) { (wire.field(values), ...); };
  auto& launch = record.launch;
  fields(record.section, launch.kernel, launch.has_ended, launch.error, launch.excuse,
         launch.has_finding, launch.wrote_elsewhere);
  wire.list(launch.shape, fields);
  wire.list(launch.arguments, fields);
  wire.list(launch.kernels, fields);
  wire.list(launch.buffers, [&](auto& buffer) { transfer_buffer(wire, buffer); });
}

}  // namespace tilecheck::nightly
