// The frame of a trace file. docs/traces.md describes it.
#pragma once

#include <array>
#include <bit>
#include <boost/crc.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace tilecheck::traces {

static_assert(std::endian::native == std::endian::little, "headers are written as they lie");

// The device that a trace was recorded for.
struct RecordedDevice {
  std::string name;  // of a built-in profile, or else empty
  std::string toml;  // of any other
  std::uint32_t sm_count = 0;
};

namespace format {

inline constexpr std::uint32_t version = 1;
inline constexpr std::array<char, 8> magic{'\x89', 'T', 'C', 'T', '\r', '\n', '\x1a', '\n'};
inline constexpr std::uint32_t most_chunk_bytes = 16 << 20;
// A reader keeps a whole window, so writers use less than they may.
inline constexpr int most_window_log = 25;
inline constexpr int window_log = 22;

// Every version begins with this.
struct FileHeader {
  std::array<char, 8> magic = format::magic;
  std::uint32_t version = format::version;
  std::uint32_t records_version = 0;
  std::uint32_t checksum = 0;
};

enum class ChunkKind : std::uint32_t { device = 1, records, end };

struct ChunkHeader {
  ChunkKind kind = ChunkKind::end;
  std::uint32_t number = 0;
  std::uint32_t bytes = 0;
  std::uint32_t content_checksum = 0;
  std::uint32_t checksum = 0;
};

inline std::uint32_t checksum(std::span<const std::byte> bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

// Of all but its last field.
template <class Header>
std::uint32_t checksum_of(const Header& header) {
  return checksum(std::as_bytes(std::span(&header, 1)).first(offsetof(Header, checksum)));
}

}  // namespace format
}  // namespace tilecheck::traces
