// libFuzzer's target for the readers of traces and of CSV: each takes its input or refuses it, and
// a trace's sink sees only calls in their order and indices in their range.
#include <zstd.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "traces/compare/comparison.h"
#include "traces/compare/csv.h"
#include "traces/file/reader.h"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace tilecheck::traces {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

class CheckingSink final : public stream::TraceSink {
 public:
  void on_host_event(const stream::HostEvent& /*event*/) override { require(!launch); }
  void begin_launch(const stream::LaunchRecord& begun) override {
    require(!std::exchange(launch, begun));
  }
  void add_block(stream::BlockStream& block) override {
    require(launch && block.block.ordinal < launch->shape.grid.count());
    for (const stream::WarpStream& warp : block.warps) {
      for (stream::WarpStream::Position at = 0; at != warp.end();) {
        const stream::Step step = warp.read(at);
        const std::uint32_t pattern = step.kind == stream::Step::Kind::on_chip_access
                                          ? block.runs.at(step.index).pattern
                                          : step.index;
        require(!step.is_access() ||
                block.patterns.at(pattern).site < launch->kernel->sites.size());
      }
    }
    for (std::uint32_t index = 0; const stream::Run& run : block.runs) {
      require(run.before < index++ || run.before == stream::Run::none);
    }
  }
  void end_launch(stream::LaunchEnd /*end*/) override {
    require(std::exchange(launch, std::nullopt).has_value());
  }

  std::optional<stream::LaunchRecord> launch;
};

void read_trace(const std::string& bytes) {
  std::istringstream file(bytes);
  CheckingSink sink;
  try {
    TraceReader(file, "fuzz").replay(sink);
  } catch (const stream::TraceError& error) {
    require(std::string_view(error.what()).starts_with("fuzz"));
  }
  require(!sink.launch);
}

void read_measurements(std::string_view text) {
  try {
    const std::vector<MeasuredLaunch> launches = read_nsight_csv(text, "fuzz");
    const Comparison with_itself = compare(launches, launches, {});
    require(with_itself.unmatched.empty() && !plot_as_svg(with_itself).empty());
    for (const Difference& difference : with_itself.differences) require(difference.passes());
  } catch (const CsvError& error) {
    require(*error.what() != '\0');
  }
}

template <class Header>
void append(std::string& file, Header header) {
  header.checksum = format::checksum_of(header);
  file.append(reinterpret_cast<const char*>(&header), sizeof header);
}

void append_chunk(std::string& file, format::ChunkKind kind, std::string_view content) {
  append(file, format::ChunkHeader{kind, static_cast<std::uint32_t>(kind) - 1,
                                   static_cast<std::uint32_t>(content.size()),
                                   format::checksum(std::as_bytes(std::span(content)))});
  file += content;
}

// Changes the records under the compression and the checksums, which would otherwise stop it all.
std::string with_changed_records(std::string_view file) {
  std::string packed;
  format::ChunkHeader chunk;
  for (std::size_t at = sizeof(format::FileHeader); at + sizeof chunk <= file.size();
       at += sizeof chunk + chunk.bytes) {
    std::memcpy(&chunk, &file[at], sizeof chunk);
    if (chunk.kind == format::ChunkKind::records)
      packed += file.substr(at + sizeof chunk, chunk.bytes);
  }
  std::string records(1 << 16, '\0');
  const std::size_t size =
      ZSTD_decompress(records.data(), records.size(), packed.data(), packed.size());
  records.resize(
      LLVMFuzzerMutate(records.data(), ZSTD_isError(size) != 0 ? 1 : size, records.size()));
  packed.resize(ZSTD_compressBound(records.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), records.data(), records.size(), 1));

  std::string changed;
  append(changed, format::FileHeader{.records_version = 1});
  append_chunk(changed, format::ChunkKind::device, {"\0\0\0", 3});
  append_chunk(changed, format::ChunkKind::records, packed);
  append_chunk(changed, format::ChunkKind::end, {});
  return changed;
}

}  // namespace
}  // namespace tilecheck::traces

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  using namespace tilecheck::traces;
  if (!begins_like_a_trace({data, size}) || seed % 4 == 0)
    return LLVMFuzzerMutate(data, size, most);
  return with_changed_records({data, size}).copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace tilecheck::traces;
  begins_like_a_trace({data, size}) ? read_trace({data, size}) : read_measurements({data, size});
  return 0;
}
