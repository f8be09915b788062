// The files that a command makes.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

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
// name those streams. Errors throw.
class OutputFile {
 public:
  explicit OutputFile(std::string path);

  void write(std::string_view text);

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// Up to `limit` bytes; empty unless it is a regular file that can be read.
std::string read_text(const std::filesystem::path& path, std::size_t limit = 16 << 20);

}  // namespace tilecheck::cli
