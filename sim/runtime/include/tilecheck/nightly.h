// What a program may tell `tilecheck nightly`, which compares its launches on a GPU and on the
// simulator. Nothing needs linking, and outside a nightly each call does nothing.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <string>

extern "C" {
void tilecheck_nightly_begin_section(const char* name);
void tilecheck_nightly_mark_unordered(const void* data, std::size_t entries,
                                      std::size_t entry_bytes);
}

#define TILECHECK_FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, #name))

namespace tilecheck::nightly {

// The launches from here to the next section are paired with those of the section of this name on
// the other target, whatever ran before them there. An empty name leaves them out.
inline void begin_section(const std::string& name) {
  if (const auto begin = TILECHECK_FIND(tilecheck_nightly_begin_section)) begin(name.c_str());
}

// Kernels may leave these entries in any order. It lasts until the memory is freed, or is marked
// again.
inline void mark_unordered(const void* data, std::size_t entries, std::size_t entry_bytes) {
  if (const auto mark = TILECHECK_FIND(tilecheck_nightly_mark_unordered)) {
    mark(data, entries, entry_bytes);
  }
}

}  // namespace tilecheck::nightly

#undef TILECHECK_FIND
