#include "traces/file/writer.h"

#include <zstd.h>

#include <stdexcept>
#include <utility>

namespace tilecheck::traces {
namespace {

constexpr std::size_t chunk_bytes = 256 << 10;
constexpr int compression_level = 3;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) == 0) return result;
  throw std::runtime_error(std::string("cannot compress the trace: ") + ZSTD_getErrorName(result));
}

}  // namespace

TraceWriter::TraceWriter(const RecordedDevice& device, stream::Encoder::Output output)
    : output_(std::move(output)),
      encoder_([this](std::span<const std::byte> records) { compress(records, ZSTD_e_continue); }),
      compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      chunk_(chunk_bytes) {
  if (compressor_ == nullptr) throw std::bad_alloc();
  // One block's stream is much like the last, and may be megabytes long.
  checked(ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, compression_level));
  checked(ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_enableLongDistanceMatching, 1));
  checked(ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_windowLog, format::window_log));

  format::FileHeader header{.records_version = stream::format_version};
  header.checksum = format::checksum_of(header);
  write(std::as_bytes(std::span(&header, 1)));
  stream::Writer fields;
  fields.field(device.name);
  fields.field(device.toml);
  fields.field(device.sm_count);
  write_chunk(format::ChunkKind::device, fields.bytes());
}

// A chunk ends with each launch, so that damage after it leaves it whole.
void TraceWriter::end_launch(stream::LaunchEnd end) {
  encoder_.end_launch(end);
  compress({}, ZSTD_e_flush);
  end_chunk();
  if (end == stream::LaunchEnd::complete) ++launches_;
}

void TraceWriter::finish() {
  encoder_.flush();
  compress({}, ZSTD_e_end);
  end_chunk();
  write_chunk(format::ChunkKind::end, {});
}

void TraceWriter::compress(std::span<const std::byte> records, int directive) {
  ZSTD_inBuffer in{records.data(), records.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer out{chunk_.data(), chunk_.size(), filled_};
    const std::size_t unflushed = checked(ZSTD_compressStream2(
        compressor_.get(), &out, &in, static_cast<ZSTD_EndDirective>(directive)));
    filled_ = out.pos;
    if (filled_ == chunk_.size()) end_chunk();
    more = directive == ZSTD_e_continue ? in.pos != in.size : unflushed != 0;
  }
}

void TraceWriter::end_chunk() {
  if (filled_ == 0) return;
  write_chunk(format::ChunkKind::records, std::span(chunk_).first(std::exchange(filled_, 0)));
}

void TraceWriter::write_chunk(format::ChunkKind kind, std::span<const std::byte> content) {
  format::ChunkHeader header{kind, chunks_++, static_cast<std::uint32_t>(content.size()),
                             format::checksum(content)};
  header.checksum = format::checksum_of(header);
  write(std::as_bytes(std::span(&header, 1)));
  if (!content.empty()) write(content);
}

void TraceWriter::write(std::span<const std::byte> bytes) {
  output_(bytes);
  bytes_ += bytes.size();
}

}  // namespace tilecheck::traces
