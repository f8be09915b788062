#include "sim/ptx/fatbin.h"

#include <elf.h>
#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "sim/ptx/image_reader.h"
#include "sim/ptx/limits.h"

namespace tilecheck::ptx {
namespace {

using Entry = Fatbin::Entry;

constexpr std::string_view format = "fatbin";
constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";
constexpr std::string_view wrapper_magic = "\xB1\x43\x62\x46";

struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const void* fatbin;
};

struct Header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entries_bytes;
};

struct EntryHeader {
  static constexpr std::uint16_t kind_ptx = 1;
  static constexpr std::uint16_t kind_cubin = 2;
  static constexpr std::uint64_t flag_lz4 = 0x2000;
  static constexpr std::uint64_t flag_zstd = 0x8000;
  static constexpr std::uint64_t flag_architecture_specific = 0x100000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t sm;
  std::uint32_t name_offset;
  std::uint32_t name_bytes;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t decompressed_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

// No magic number holds a zero, so this stops at a string's terminator.
bool starts_with(const void* image, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(image), magic.data(), magic.size()) == 0;
}

Entry describe(const ImageReader& reader, std::uint64_t offset, const EntryHeader& header) {
  if (header.header_bytes < sizeof header) reader.fail(offset, "an entry's header is too short");
  Entry entry;
  if (header.kind == EntryHeader::kind_ptx) entry.kind = Entry::Kind::ptx;
  if (header.kind == EntryHeader::kind_cubin) entry.kind = Entry::Kind::cubin;
  if ((header.flags & EntryHeader::flag_lz4) != 0) entry.compression = Entry::Compression::lz4;
  if ((header.flags & EntryHeader::flag_zstd) != 0) entry.compression = Entry::Compression::zstd;
  entry.sm = header.sm;
  entry.architecture_specific = (header.flags & EntryHeader::flag_architecture_specific) != 0;
  entry.offset = offset;
  entry.stored = reader.bytes(offset + header.header_bytes, header.padded_bytes, "an entry");
  entry.bytes = header.padded_bytes;
  if (entry.compression != Entry::Compression::none) {
    if (header.compressed_bytes > header.padded_bytes) {
      reader.fail(offset, "the compressed data is longer than its entry");
    }
    entry.stored = entry.stored.first(header.compressed_bytes);
    entry.bytes = header.decompressed_bytes;
  }
  return entry;
}

// Asked before any memory is set aside for the size that a header claims.
bool has_plausible_size(const Entry& entry) {
  constexpr std::uint64_t best_lz4_ratio = 255;
  if (entry.compression == Entry::Compression::zstd) {
    const auto stated = ZSTD_getFrameContentSize(entry.stored.data(), entry.stored.size());
    return stated == ZSTD_CONTENTSIZE_UNKNOWN || stated == entry.bytes;
  }
  return entry.bytes <= entry.stored.size() * best_lz4_ratio;
}

// Says whether the entry filled `out` exactly.
bool decompress(const Entry& entry, std::span<char> out) {
  const auto* stored = reinterpret_cast<const char*>(entry.stored.data());
  switch (entry.compression) {
    case Entry::Compression::none:
      std::copy_n(stored, out.size(), out.data());
      return true;
    case Entry::Compression::lz4:
      return std::cmp_equal(
          LZ4_decompress_safe(stored, out.data(), static_cast<int>(entry.stored.size()),
                              static_cast<int>(out.size())),
          out.size());
    case Entry::Compression::zstd:
      return ZSTD_decompress(out.data(), out.size(), stored, entry.stored.size()) == out.size();
  }
  return false;
}

template <class Bytes>
Bytes unpack(const Entry& entry) {
  if (std::max<std::uint64_t>(entry.bytes, entry.stored.size()) > limits::text_bytes) {
    fail_at(format, entry.offset,
            fmt::format("this entry is over the limit of {} bytes", limits::text_bytes));
  }
  if (has_plausible_size(entry)) {
    Bytes bytes(entry.bytes, {});
    if (decompress(entry, {reinterpret_cast<char*>(bytes.data()), bytes.size()})) return bytes;
  }
  fail_at(format, entry.offset,
          fmt::format("this entry does not decompress to its {} bytes", entry.bytes));
}

bool runs_on(const Entry& entry, std::uint32_t sm) {
  if (entry.architecture_specific) return entry.sm == sm;
  // PTX runs on every later device, machine code only within its generation.
  return entry.sm <= sm && (entry.kind == Entry::Kind::ptx || entry.sm / 10 == sm / 10);
}

const Entry* best_entry(const std::vector<Entry>& entries, Entry::Kind kind, std::uint32_t sm) {
  const auto rank = [](const Entry& entry) {
    return std::pair(entry.sm, entry.architecture_specific);
  };
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    if (entry.kind != kind || !runs_on(entry, sm)) continue;
    if (best == nullptr || rank(entry) > rank(*best)) best = &entry;
  }
  return best;
}

}  // namespace

ImageKind image_kind(const void* image) {
  if (starts_with(image, fatbin_magic) || starts_with(image, wrapper_magic)) {
    return ImageKind::fatbin;
  }
  return starts_with(image, ELFMAG) ? ImageKind::cubin : ImageKind::text;
}

Fatbin::Fatbin(std::span<const std::byte> image) {
  const ImageReader whole(format, image);
  const auto header = whole.read<Header>(0, "the header");
  if (!starts_with(image.data(), fatbin_magic)) whole.fail(0, "this is not a fatbin");
  if (header.header_bytes < sizeof header) whole.fail(0, "the header is too short");
  const auto body = whole.bytes(header.header_bytes, header.entries_bytes, "the list of entries");
  const ImageReader reader(format, image.first(header.header_bytes + body.size()));
  for (std::uint64_t offset = header.header_bytes; offset < reader.size();) {
    const auto entry = reader.read<EntryHeader>(offset, "an entry's header");
    entries_.push_back(describe(reader, offset, entry));
    offset += entry.header_bytes + entry.padded_bytes;
  }
}

Fatbin Fatbin::at(const void* image) {
  if (image != nullptr && starts_with(image, wrapper_magic)) {
    image = read_unbounded<Wrapper>(image).fatbin;
  }
  if (image == nullptr || !starts_with(image, fatbin_magic)) {
    fail_at(format, 0, "this is not a fatbin");
  }
  const auto header = read_unbounded<Header>(image);
  return Fatbin({static_cast<const std::byte*>(image), header.header_bytes + header.entries_bytes});
}

std::optional<std::string> Fatbin::ptx_for(std::uint32_t sm) const {
  const Entry* entry = best_entry(entries_, Entry::Kind::ptx, sm);
  if (entry == nullptr) return std::nullopt;
  auto text = unpack<std::string>(*entry);
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

std::optional<std::vector<std::byte>> Fatbin::cubin_for(std::uint32_t sm) const {
  const Entry* entry = best_entry(entries_, Entry::Kind::cubin, sm);
  return entry == nullptr ? std::nullopt : std::optional(contents(*entry));
}

std::vector<std::byte> contents(const Entry& entry) {
  return unpack<std::vector<std::byte>>(entry);
}

}  // namespace tilecheck::ptx
