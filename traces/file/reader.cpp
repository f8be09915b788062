#include "traces/file/reader.h"

#include <fmt/core.h>
#include <zstd.h>

#include <memory>
#include <utility>

#include "sim/stream/codec.h"

namespace tilecheck::traces {

using format::ChunkKind;

bool begins_like_a_trace(std::string_view start) {
  // The rest of the magic number shows whether something has converted the line ends.
  return start.starts_with(std::string_view(format::magic.data(), 4));
}

TraceReader::TraceReader(std::istream& file, std::string name)
    : file_(file), name_(std::move(name)) {
  read_header();
  if (read_chunk() != ChunkKind::device) refuse_chunk("does not name a device");
  try {
    stream::Reader fields(content_);
    fields.field(device_.name);
    fields.field(device_.toml);
    fields.field(device_.sm_count);
  } catch (const stream::TraceError& error) {
    refuse_chunk(fmt::format("is malformed: {}", error.what()));
  }
  records_start_ = file_.tellg();
  first_records_offset_ = offset_;
}

void TraceReader::read_header() {
  format::FileHeader header{.magic = {}};
  const std::size_t got = read(&header, sizeof header);
  if (got == 0) refuse("is empty");
  if (!begins_like_a_trace({header.magic.data(), header.magic.size()})) {
    refuse("is not a trace; 'tilecheck record' makes one");
  }
  if (got < sizeof header) refuse("is cut short in its header, before chunk 0");
  if (header.magic != format::magic) refuse("has a damaged header; was it copied as text?");
  const auto require_version = [&](std::uint32_t found, std::uint32_t known, const char* part) {
    if (found <= known) return;
    refuse(
        fmt::format("is of a newer version: its {} version is {}, and this tilecheck reads up "
                    "to {}",
                    part, found, known));
  };
  require_version(header.version, format::version, "format");
  require_version(header.records_version, stream::format_version, "records'");
  if (header.checksum != format::checksum_of(header))
    refuse("has a damaged header, before chunk 0");
}

void TraceReader::verify() {
  rewind();
  while (read_records()) continue;
}

void TraceReader::replay(stream::TraceSink& sink) {
  rewind();
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                        ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, format::most_window_log);
  std::vector<std::byte> records(ZSTD_DStreamOutSize());
  stream::Decoder decoder(sink);
  try {
    while (read_records()) {
      ZSTD_inBuffer in{content_.data(), content_.size(), 0};
      for (bool more = true; more;) {
        ZSTD_outBuffer out{records.data(), records.size(), 0};
        const std::size_t result = ZSTD_decompressStream(context.get(), &out, &in);
        if (ZSTD_isError(result) != 0) throw stream::TraceError(ZSTD_getErrorName(result));
        decoder.feed(std::span(records).first(out.pos));
        more = in.pos != in.size || out.pos == out.size;
      }
    }
    decoder.finish();
  } catch (const DamagedTrace&) {
    decoder.abandon();
    throw;
  } catch (const stream::TraceError& error) {
    decoder.abandon();
    refuse_chunk(fmt::format("is malformed: {}", error.what()));
  }
}

void TraceReader::rewind() {
  if (offset_ == first_records_offset_) return;
  file_.clear();
  if (!can_rewind() || !file_.seekg(records_start_)) refuse("is a pipe, and must be read twice");
  offset_ = first_records_offset_;
  chunks_ = 1;
}

bool TraceReader::read_records() {
  const ChunkKind kind = read_chunk();
  if (kind == ChunkKind::records) return true;
  if (kind != ChunkKind::end) refuse_chunk("is of an unknown kind");
  if (file_.peek() != std::istream::traits_type::eof()) {
    refuse_chunk("ends the trace, but more bytes follow it");
  }
  return false;
}

ChunkKind TraceReader::read_chunk() {
  chunk_offset_ = offset_;
  ++chunks_;
  format::ChunkHeader header;
  const std::size_t got = read(&header, sizeof header);
  if (got == 0) refuse_chunk("is missing: the file is cut short");
  if (got < sizeof header) refuse_chunk("is cut short");
  if (header.checksum != format::checksum_of(header) || header.bytes > format::most_chunk_bytes) {
    refuse_chunk("is damaged: its header's checksum is wrong");
  }
  if (header.number != chunks_ - 1) {
    refuse_chunk(fmt::format("is missing: chunk {} stands in its place", header.number));
  }
  content_.resize(header.bytes);
  if (read(content_.data(), content_.size()) != content_.size()) refuse_chunk("is cut short");
  if (header.content_checksum != format::checksum(content_)) {
    refuse_chunk("is damaged: its checksum is wrong");
  }
  return header.kind;
}

std::size_t TraceReader::read(void* to, std::size_t bytes) {
  file_.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes));
  if (file_.bad()) refuse("cannot be read");
  offset_ += file_.gcount();
  return file_.gcount();
}

void TraceReader::refuse(std::string_view why) const {
  throw stream::TraceError(fmt::format("{} {}", name_, why));
}

void TraceReader::refuse_chunk(std::string_view why) const {
  throw DamagedTrace(
      fmt::format("{}: chunk {}, at byte {}, {}", name_, chunks_ - 1, chunk_offset_, why));
}

}  // namespace tilecheck::traces
