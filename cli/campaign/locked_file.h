// A file or folder that one process holds at a time, until it closes it or dies.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace tilecheck::cli::campaign {

class LockedFile {
 public:
  LockedFile(const std::filesystem::path& path, int flags)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ >= 0) return;
    throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  }
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile() { close(descriptor_); }

  // Some clusters' file systems have no locks. Work may then be done twice, but is counted once.
  void wait_for_lock() const { flock(descriptor_, LOCK_EX); }
  [[nodiscard]] bool try_lock() const {
    return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace tilecheck::cli::campaign
