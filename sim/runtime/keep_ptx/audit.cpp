// An auditor for the dynamic loader (see rtld-audit(7)), which keeps the PTX behind each cubin that
// NVRTC or ptxas makes during a run. nvcc and Triton both run ptxas. It is in every process of the
// run, in a namespace of its own, and so uses only the C library.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string_view>

#include "sim/runtime/keep_ptx/store.h"

namespace tilecheck::runtime {
namespace {

// A file's contents, or fresh memory. Empty if the system refuses.
class Mapping {
 public:
  explicit Mapping(std::size_t bytes) { map(bytes, MAP_ANONYMOUS, -1); }
  explicit Mapping(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    map(lseek(file, 0, SEEK_END), 0, file);
    close(file);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (data != nullptr) munmap(data, size);
  }

  char* data = nullptr;
  std::size_t size = 0;

 private:
  void map(std::size_t bytes, int flags, int file) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, file, 0);
    if (memory == MAP_FAILED) return;
    data = static_cast<char*>(memory);
    size = bytes;
  }
};

// A failure is silent here: loading the cubin will name it.
void keep(const void* cubin, const Mapping& ptx) {
  if (ptx.data == nullptr) return;
  Path path = kept_ptx_path(cubin);
  for (char* slash = path.data(); (slash = std::strchr(slash + 1, '/')) != nullptr; *slash = '/') {
    *slash = '\0';
    mkdir(path.data(), 0700);
  }
  // Renamed once it is whole, since other processes may be compiling the same kernel.
  std::array<char, PATH_MAX + 16> draft{};
  std::snprintf(draft.data(), draft.size(), "%s.%d", path.data(), gettid());
  const int file = open(draft.data(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return;
  const auto bytes = static_cast<ssize_t>(strnlen(ptx.data, ptx.size));
  const bool whole = write(file, ptx.data, bytes) == bytes;
  if (close(file) != 0 || !whole || rename(draft.data(), path.data()) != 0) unlink(draft.data());
}

using GetBytes = int (*)(void* program, char* bytes);
using GetSize = int (*)(void* program, std::size_t* size);

const link_map* nvrtc = nullptr;
GetBytes real_get_cubin = nullptr;

int get_cubin_and_keep_ptx(void* program, char* cubin) {
  const int status = real_get_cubin(program, cubin);
  void* library =
      status == 0 ? dlmopen(LM_ID_BASE, nvrtc->l_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) return status;
  const auto size_from = [&](const char* getter) {
    std::size_t size = 0;
    reinterpret_cast<GetSize>(dlsym(library, getter))(program, &size);
    return size;
  };
  const Mapping ptx(size_from("nvrtcGetPTXSize"));
  const auto get_ptx = reinterpret_cast<GetBytes>(dlsym(library, "nvrtcGetPTX"));
  if (is_whole_cubin(cubin, size_from("nvrtcGetCUBINSize")) && get_ptx(program, ptx.data) == 0) {
    keep(cubin, ptx);
  }
  dlclose(library);
  return status;
}

// Set only when this process is ptxas.
const char* ptxas_input = nullptr;
const char* ptxas_output = nullptr;
timespec output_changed_before{};

timespec last_change(const char* path) {
  struct stat status{};
  return stat(path, &status) == 0 ? status.st_ctim : timespec{};
}

__attribute__((constructor)) void read_ptxas_arguments(int count, char** arguments) {
  if (count == 0 || !std::string_view(basename(arguments[0])).starts_with("ptxas")) return;
  ptxas_output = "elf.o";
  for (int i = 1; i < count; ++i) {
    const std::string_view argument = arguments[i];
    if ((argument == "-o" || argument == "--output-file") && i + 1 < count) {
      ptxas_output = arguments[++i];
    } else if (argument.starts_with("-o=") || argument.starts_with("--output-file=")) {
      ptxas_output = std::strchr(arguments[i], '=') + 1;
    } else if (argument.ends_with(".ptx")) {
      ptxas_input = arguments[i];
    }
  }
  output_changed_before = last_change(ptxas_output);
}

__attribute__((destructor)) void keep_ptxas_input() {
  if (ptxas_input == nullptr) return;
  // If ptxas failed, the file is an older cubin, of other PTX.
  const timespec changed = last_change(ptxas_output);
  if (changed.tv_sec == output_changed_before.tv_sec &&
      changed.tv_nsec == output_changed_before.tv_nsec)
    return;
  const Mapping cubin(ptxas_output);
  if (is_whole_cubin(cubin.data, cubin.size)) keep(cubin.data, Mapping(ptxas_input));
}

}  // namespace

extern "C" {

unsigned la_version(unsigned loader_version) { return loader_version; }

unsigned la_objopen(link_map* object, Lmid_t /*space*/, std::uintptr_t* /*cookie*/) {
  const bool is_nvrtc = std::string_view(basename(object->l_name)).starts_with("libnvrtc.");
  return is_nvrtc ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

unsigned la_objclose(std::uintptr_t* cookie) {
  if (reinterpret_cast<const link_map*>(*cookie) == nvrtc) nvrtc = nullptr;
  return 0;
}

// The loader asks here for a linked call and for dlsym alike. Only one NVRTC at a time is followed.
std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, std::uintptr_t* /*user*/,
                            std::uintptr_t* definer, unsigned* /*flags*/, const char* name) {
  const auto* library = reinterpret_cast<const link_map*>(*definer);
  if (std::strcmp(name, "nvrtcGetCUBIN") != 0 || (nvrtc != nullptr && nvrtc != library)) {
    return symbol->st_value;
  }
  nvrtc = library;
  real_get_cubin = reinterpret_cast<GetBytes>(symbol->st_value);
  return reinterpret_cast<std::uintptr_t>(&get_cubin_and_keep_ptx);
}

}  // extern "C"

}  // namespace tilecheck::runtime
