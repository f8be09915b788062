#include "sim/runtime/core/images.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "sim/runtime/core/error.h"
#include "sim/runtime/keep_ptx/store.h"

namespace tilecheck::runtime {
namespace {

using Entry = ptx::Fatbin::Entry;

std::optional<std::string> read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

std::optional<std::string> kept_ptx(std::span<const std::byte> cubin) {
  if (!is_whole_cubin(cubin.data(), cubin.size())) {
    throw ptx::ReadError(fmt::format("the cubin is cut short at byte {}", cubin.size()));
  }
  return read_file(kept_ptx_path(cubin.data()).data());
}

std::string target_name(const char* prefix, std::uint32_t sm, bool architecture_specific) {
  return fmt::format("{}_{}{}", prefix, sm, architecture_specific ? "a" : "");
}

std::string list_targets(const ptx::Fatbin& fatbin) {
  std::string list;
  for (const Entry& entry : fatbin.entries()) {
    if (entry.kind == Entry::Kind::other) continue;
    const char* prefix = entry.kind == Entry::Kind::ptx ? "compute" : "sm";
    list += (list.empty() ? "" : ", ") + target_name(prefix, entry.sm, entry.architecture_specific);
  }
  return list.empty() ? "nothing that it can read" : list;
}

// Higher for the entries that a device prefers; 0 if it can run none of this kind.
std::uint32_t best_rank(const ptx::Fatbin& fatbin, Entry::Kind kind, std::uint32_t sm) {
  std::uint32_t best = 0;
  for (const Entry& entry : fatbin.entries()) {
    const bool runs = entry.sm == sm || (entry.sm < sm && !entry.architecture_specific);
    if (entry.kind == kind && runs) {
      best = std::max(best, entry.sm * 2 + (entry.architecture_specific ? 1 : 0));
    }
  }
  return best;
}

DeviceCode from_fatbin(const ptx::Fatbin& fatbin, std::uint32_t sm) {
  std::optional<std::string> text = fatbin.ptx_for(sm);
  const std::optional<std::vector<std::byte>> cubin = fatbin.cubin_for(sm);
  // Older PTX than the machine code took other branches of #if, and is not what a GPU would run.
  if (cubin &&
      best_rank(fatbin, Entry::Kind::ptx, sm) < best_rank(fatbin, Entry::Kind::cubin, sm)) {
    text = kept_ptx(*cubin);
  }
  if (!text) {
    refuse(
        CUDA_ERROR_NO_BINARY_FOR_GPU, Cause::needs_rebuild,
        fmt::format("there is no PTX of the code that an sm_{} device would run; the binary has {}",
                    sm, list_targets(fatbin)));
  }
  return {std::move(*text), cubin ? ptx::registers_per_thread(*cubin) : ptx::RegisterCounts{}};
}

DeviceCode from_cubin(std::span<const std::byte> cubin) {
  std::optional<std::string> text = kept_ptx(cubin);
  if (!text) {
    refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, Cause::unsupported,
           "this cubin has no PTX. Load the PTX instead, or let NVRTC, nvcc or ptxas compile it "
           "under tilecheck, emptying the program's cache of kernels first");
  }
  return {std::move(*text), ptx::registers_per_thread(cubin)};
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "tilecheck-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::system_category(), path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  std::string operator/(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// The build's own comes first, but tilecheck may since have moved to another machine.
std::vector<std::string> ptxas_candidates() {
  std::vector<std::string> candidates{TILECHECK_PTXAS, "ptxas"};
  for (const char* const variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* const root = std::getenv(variable);
    if (root != nullptr) candidates.push_back(std::string(root) + "/bin/ptxas");
  }
  candidates.emplace_back("/usr/local/cuda/bin/ptxas");
  return candidates;
}

// With an empty environment, so that it runs outside the simulator. False if there is none.
bool run_ptxas(std::vector<std::string> arguments, const std::string& log) {
  arguments.insert(arguments.begin(), "ptxas");
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& text) { return text.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const bool started = std::ranges::any_of(ptxas_candidates(), [&](const std::string& program) {
    return posix_spawnp(&child, program.c_str(), &files, nullptr, pointers.data(),
                        &pointers.back()) == 0;
  });
  posix_spawn_file_actions_destroy(&files);
  if (started) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return started;
}

}  // namespace

DeviceCode read_image(const void* image, std::uint32_t sm) {
  require(image != nullptr);
  const ptx::ImageKind kind = ptx::image_kind(image);
  if (kind == ptx::ImageKind::fatbin) return from_fatbin(ptx::Fatbin::at(image), sm);
  if (kind == ptx::ImageKind::text) return {static_cast<const char*>(image)};
  return from_cubin(ptx::cubin_at(image));
}

DeviceCode read_image_file(const std::string& path, std::uint32_t sm) {
  std::optional<std::string> contents = read_file(path);
  require(contents.has_value(), CUDA_ERROR_FILE_NOT_FOUND);
  const std::span bytes = std::as_bytes(std::span(*contents));
  const ptx::ImageKind kind = ptx::image_kind(contents->c_str());
  if (kind == ptx::ImageKind::fatbin) return from_fatbin(ptx::Fatbin(bytes), sm);
  if (kind == ptx::ImageKind::text) return {contents->substr(0, contents->find('\0'))};
  return from_cubin(bytes);
}

void check_target(const ptx::Module& module, std::uint32_t sm) {
  if (module.sm == sm || (module.sm < sm && !module.architecture_specific)) return;
  refuse(CUDA_ERROR_INVALID_PTX, Cause::needs_rebuild,
         fmt::format("the PTX is for {}, which an sm_{} device cannot run",
                     target_name("sm", module.sm, module.architecture_specific), sm));
}

std::uint32_t registers_from_ptxas(const std::string& ptx, const std::string& kernel,
                                   std::uint32_t sm, bool architecture_specific) {
  const TemporaryFolder folder;
  std::ofstream(folder / "in.ptx") << ptx;
  if (!run_ptxas({"--gpu-name=" + target_name("sm", sm, architecture_specific), "--entry=" + kernel,
                  "--output-file=" + folder / "out.cubin", folder / "in.ptx"},
                 folder / "log")) {
    refuse(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, Cause::needs_rebuild,
           "the registers of " + kernel +
               " are unknown: it has no machine code for this device, "
               "and ptxas is neither on PATH nor under CUDA_HOME");
  }
  const std::optional<std::string> cubin = read_file(folder / "out.cubin");
  if (!cubin) {
    const std::string log = read_file(folder / "log").value_or("");
    refuse(CUDA_ERROR_INVALID_PTX, Cause::unreadable,
           fmt::format("ptxas rejects {}: {}", kernel, log.substr(0, log.find('\n'))));
  }
  return ptx::registers_per_thread(std::as_bytes(std::span(*cubin))).at(kernel);
}

}  // namespace tilecheck::runtime
