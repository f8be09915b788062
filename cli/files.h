// The files that a command makes.
#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/atomic_file.h"

namespace tilecheck::cli {

// Removed, with all that it holds, when destroyed.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Opened before the work that fills it, so that a wrong path costs no time. "stdout" and "stderr"
// name those streams. An earlier file stays as it is until the first write is whole. Errors throw.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);

  void write(std::string_view text);

 private:
  std::FILE* stream_ = nullptr;
  std::unique_ptr<AtomicFile> file_;
};

// Throws if it cannot be opened, or is a folder.
std::ifstream open_input(const std::string& path);

// Throws UsageError if writing `output` would destroy one of the inputs.
void require_different(const std::string& output, const std::vector<std::string>& inputs);

// Up to `limit` bytes; empty unless it is a regular file that can be read.
std::string read_text(const std::filesystem::path& path, std::size_t limit = 16 << 20);

}  // namespace tilecheck::cli
