#include "cli/atomic_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <random>
#include <system_error>
#include <utility>

namespace tilecheck::cli {

namespace fs = std::filesystem;

namespace {

constexpr mode_t usual_mode = 0666;

// Follows links, also to a file that does not exist yet.
fs::path final_target(fs::path path) {
  std::error_code ignored;
  for (int links = 0; links < 40 && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::absolute(path);
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  // A limit on the size of files is then an error like a full disk. Children do not inherit this.
  std::signal(SIGXFSZ, [](int) {});
  struct stat existing{};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  const bool is_a_descriptor =
      path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/") || path_.starts_with("/proc/");
  if (is_a_descriptor || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    check(descriptor_ >= 0);
    return;
  }
  check(exists ? access(path_.c_str(), W_OK) == 0 : errno == ENOENT);
  target_ = final_target(path_);
  open_beside_target();
  if (exists) fchmod(descriptor_, existing.st_mode & ACCESSPERMS);
}

// With no name at all where the file system can, so that not even a kill leaves anything behind.
void AtomicFile::open_beside_target() {
  descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, usual_mode);
  if (descriptor_ >= 0) return;
  const fs::path name = spare_name();
  descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, usual_mode);
  check(descriptor_ >= 0);
  temporary_ = name;
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    check(written >= 0);
    bytes = bytes.subspan(written);
  }
}

void AtomicFile::commit() {
  if (target_.empty()) return;
  // Some file systems tell of a full disk only now. A new name has nothing to lose.
  std::error_code ignored;
  if (fs::exists(target_, ignored)) check(fdatasync(descriptor_) == 0);
  if (temporary_.empty()) {
    const fs::path name = spare_name();
    check(linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor_).c_str(), AT_FDCWD,
                 name.c_str(), AT_SYMLINK_FOLLOW) == 0);
    temporary_ = name;
  }
  check(rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  target_.clear();
}

fs::path AtomicFile::spare_name() const {
  return target_.parent_path() / fmt::format(".tilecheck-{:08x}.part", std::random_device{}());
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

}  // namespace tilecheck::cli
