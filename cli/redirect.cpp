// An auditor for the dynamic loader (see rtld-audit(7)): when a process asks for a library that has
// a stand-in, it gets the stand-in.
//
// LD_LIBRARY_PATH would lose to RPATH and to dlopen with a full path. LD_PRELOAD would load the
// simulator into every shell and compiler of the run, and upset sanitizers. An auditor lives in a
// namespace of its own and uses only the C library.
#include "cli/redirect.h"

#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

// Copied at the start, because programs overwrite their environment.
std::array<char, PATH_MAX> folder;
// The loader holds its lock while it calls us and uses this.
std::array<char, PATH_MAX + NAME_MAX + 2> stand_in;

}  // namespace

extern "C" {

unsigned la_version(unsigned /*loader_version*/) {
  const char* const chosen = std::getenv(tilecheck::cli::stand_ins_variable);
  if (chosen == nullptr) return 0;
  std::snprintf(folder.data(), folder.size(), "%s/", chosen);
  return 1;  // la_objsearch has not changed since the first version
}

char* la_objsearch(const char* name, std::uintptr_t* cookie, unsigned flag) {
  char* const unchanged = const_cast<char*>(name);
  if (flag != LA_SER_ORIG) return unchanged;
  const char* const slash = std::strrchr(name, '/');
  const char* const file = slash != nullptr ? slash + 1 : name;
  // A stand-in that gives a full path wants the real library behind it.
  const char* const asker = reinterpret_cast<const link_map*>(*cookie)->l_name;
  if (slash != nullptr && std::strncmp(asker, folder.data(), std::strlen(folder.data())) == 0) {
    return unchanged;
  }
  if (std::strstr(file, ".so") == nullptr) return unchanged;
  std::snprintf(stand_in.data(), stand_in.size(), "%s%.*s", folder.data(), NAME_MAX, file);
  return access(stand_in.data(), R_OK) == 0 ? stand_in.data() : unchanged;
}

}  // extern "C"
