// Where the PTX that a cubin was compiled from is kept. It outlasts a run, as programs' own caches
// of cubins do. This uses the C library alone, since the audit module includes it.
#pragma once

#include <elf.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tilecheck::runtime {

// A cubin ends with its tables of sections and segments. `cubin` must hold an ELF header.
inline std::uint64_t cubin_bytes(const void* cubin) {
  Elf64_Ehdr header;
  std::memcpy(&header, cubin, sizeof header);
  return std::max(header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize,
                  header.e_phoff + std::uint64_t{header.e_phnum} * header.e_phentsize);
}

inline bool is_whole_cubin(const void* data, std::size_t bytes) {
  return bytes >= sizeof(Elf64_Ehdr) && std::memcmp(data, ELFMAG, SELFMAG) == 0 &&
         cubin_bytes(data) <= bytes;
}

using Path = std::array<char, PATH_MAX>;

// Named after the cubin's size and its FNV-1a hash.
inline Path kept_ptx_path(const void* cubin) {
  const unsigned long long bytes = cubin_bytes(cubin);
  unsigned long long hash = 0xCBF29CE484222325ULL;
  for (std::size_t i = 0; i < bytes; ++i) {
    hash = (hash ^ static_cast<const unsigned char*>(cubin)[i]) * 0x100000001B3ULL;
  }
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool in_home = cache == nullptr || *cache == '\0';
  Path path{};
  std::snprintf(path.data(), path.size(), "%s%s/tilecheck/ptx/%016llx-%llu.ptx",
                in_home ? (home != nullptr ? home : ".") : cache, in_home ? "/.cache" : "", hash,
                bytes);
  return path;
}

}  // namespace tilecheck::runtime
