#include "cli/files.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "cli/command.h"

namespace tilecheck::cli {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  std::string name = parent / "tilecheck-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a temporary folder in " + parent.string());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

OutputFile::OutputFile(const std::string& path) {
  if (path == "stdout" || path == "stderr") {
    stream_ = path == "stdout" ? stdout : stderr;
  } else {
    file_ = std::make_unique<AtomicFile>(path);
  }
}

void OutputFile::write(std::string_view text) {
  if (file_ != nullptr) {
    file_->write(std::as_bytes(std::span(text)));
    file_->commit();
  } else if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size() ||
             std::fflush(stream_) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            stream_ == stdout ? "cannot write stdout" : "cannot write stderr");
  }
}

std::ifstream open_input(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::error_code ignored;
  if (const int error = errno; !file || fs::is_directory(path, ignored)) {
    throw std::system_error(file ? EISDIR : error, std::generic_category(), "cannot read " + path);
  }
  return file;
}

void require_different(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(output, input, ignored)) {
      throw UsageError("the output would overwrite " + input);
    }
  }
}

std::string read_text(const fs::path& path, std::size_t limit) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return {};
  std::string text(std::min<std::uintmax_t>(size, limit), '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

}  // namespace tilecheck::cli
