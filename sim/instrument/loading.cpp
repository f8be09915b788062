#include "sim/instrument/loading.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <system_error>

#include "sim/instrument/mutations.h"
#include "sim/ptx/parser.h"

namespace tilecheck::instrument {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* variable) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here writes the environment.
  const char* const value = std::getenv(variable);
  return value != nullptr ? value : "";
}

fs::path counters_file(fs::path text_file) { return text_file.replace_extension(".counts"); }

// Counts go straight to the file, so they add up across processes and survive a crash.
std::span<std::uint64_t> map_counters(const fs::path& path, std::size_t count) {
  const std::size_t bytes = (count + 1) * sizeof(std::uint64_t);  // a mapping cannot be empty
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  int error = file < 0 ? errno : posix_fallocate(file, 0, static_cast<off_t>(bytes));
  void* const memory =
      error == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : nullptr;
  if (memory == MAP_FAILED) error = errno;
  if (file >= 0) close(file);
  if (error != 0) throw std::system_error(error, std::generic_category(), path);
  return {static_cast<std::uint64_t*>(memory), count};
}

std::vector<std::uint64_t> read_counters(const fs::path& path, std::size_t count) {
  std::vector<std::uint64_t> counters(count);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(counters.data()),
                 static_cast<std::streamsize>(std::span(counters).size_bytes()))) {
    throw std::runtime_error("cannot read the counts in " + path.string());
  }
  return counters;
}

// It appears whole, and after its counters.
void publish(const fs::path& path, const std::string& text) {
  const fs::path draft = fmt::format("{}.{}", path.string(), getpid());
  if (!(std::ofstream(draft, std::ios::binary) << text << std::flush)) {
    throw std::runtime_error("cannot write " + draft.string());
  }
  fs::rename(draft, path);
}

std::span<std::uint64_t> counters_for(const std::string& text, const ptx::Module& module) {
  // Never destroyed, nor unmapped: a program may launch until its very end.
  static auto& mapped = *new std::map<fs::path, std::span<std::uint64_t>>;
  const fs::path path = fs::path(setting(counts_variable)) /
                        fmt::format("{:016x}.ptx", std::hash<std::string>{}(text));
  if (!mapped.contains(path)) {
    const auto counters = map_counters(counters_file(path), counters_needed(module));
    publish(path, text);
    mapped.emplace(path, counters);
  }
  return mapped.at(path);
}

}  // namespace

bool is_counting() { return !setting(counts_variable).empty(); }

ptx::Module load(const std::string& text) {
  ptx::Module module = ptx::parse(text);
  if (const std::string mutant = setting(mutant_variable); !mutant.empty()) {
    mutate(module, mutant);
  } else if (is_counting()) {
    insert_probes(module, counters_for(text, module));
  }
  return module;
}

std::vector<CountedModule> read_counts(const fs::path& folder) {
  std::vector<CountedModule> modules;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (path.extension() != ".ptx") continue;
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    ptx::Module module = ptx::parse(text.view());
    const std::size_t count = counters_needed(module);
    auto passes = read_probes(module, read_counters(counters_file(path), count));
    modules.push_back({std::move(module), std::move(passes)});
    for (const fs::path& part : fs::directory_iterator(folder)) {
      const fs::path added = part / counters_file(path.filename());
      if (!fs::is_directory(part) || !fs::exists(added)) continue;
      modules.back().counters_of_parts.emplace(part.stem(), read_counters(added, count));
    }
  }
  return modules;
}

std::set<std::string> read_parts(const fs::path& folder) {
  std::set<std::string> parts;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (fs::is_directory(path) && path.has_extension()) parts.insert(path.stem());
  }
  return parts;
}

}  // namespace tilecheck::instrument
