#include "nightly/launches.h"

#include <zstd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <set>
#include <stdexcept>

namespace tilecheck::nightly {
namespace {

namespace fs = std::filesystem;
using stream::require;

// Properties run one case several times, so much repeats, and far apart.
std::string compressed(std::span<const std::byte> bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

// In steps, since a damaged header may claim any size.
std::string decompressed(std::string_view packed) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  std::string bytes;
  std::string step(ZSTD_DStreamOutSize(), '\0');
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  for (std::size_t wanted = 1; wanted != 0;) {
    ZSTD_outBuffer out{step.data(), step.size(), 0};
    wanted = ZSTD_decompressStream(context.get(), &out, &in);
    require(ZSTD_isError(wanted) == 0 && (wanted == 0 || in.pos < in.size || out.pos != 0),
            "it is damaged, or cut short");
    bytes.append(step, 0, out.pos);
  }
  return bytes;
}

stream::Reader reader_of(std::string_view bytes) {
  return stream::Reader(std::as_bytes(std::span(bytes)));
}

void check_patches(const Launch& launch) {
  for (const Buffer& buffer : launch.buffers) {
    for (const Patch& patch : buffer.patches) {
      require(patch.words.size() == patch.changed.size() * word_bytes, "a patch is damaged");
    }
  }
}

void add_process(std::string_view bytes, std::vector<Section>& sections) {
  if (capture_magic.starts_with(bytes)) return;
  require(bytes.starts_with(capture_magic), "it is of another version of tilecheck");
  stream::Reader records = reader_of(bytes.substr(capture_magic.size()));
  for (std::string text; records.left() != 0;) {
    try {
      records.field(text);
    } catch (const stream::TraceError&) {
      return;  // the process was killed as it wrote
    }
    Record record;
    stream::Reader fields = reader_of(text);
    transfer_record(fields, record);
    check_patches(record.launch);
    if (!record.section.empty()) sections.push_back({record.section});
    require(!sections.empty(), "a launch has no section");
    std::vector<Launch>& launches = sections.back().launches;
    if (record.launch.has_ended && !launches.empty()) launches.pop_back();
    launches.push_back(std::move(record.launch));
  }
}

}  // namespace

std::string pack_launches(const fs::path& folder) {
  stream::Writer all;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    std::string bytes(fs::file_size(path), '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
      throw std::runtime_error("cannot read " + path.string());
    }
    all.field(bytes);
  }
  return compressed(all.bytes());
}

std::vector<Section> unpack_launches(std::string_view packed) {
  const std::string all = decompressed(packed);
  std::vector<Section> sections;
  std::string process;
  for (stream::Reader processes = reader_of(all); processes.left() != 0;) {
    processes.field(process);
    add_process(process, sections);
  }
  return sections;
}

}  // namespace tilecheck::nightly
