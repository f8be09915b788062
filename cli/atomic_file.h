// A file that gets its name only once it is whole.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

namespace tilecheck::cli {

// Until commit(), a file that already has the name is untouched, whatever ends the process. Devices
// and pipes are written directly. Errors throw std::system_error.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  // Later writes append.
  void commit();

 private:
  void open_beside_target();
  [[nodiscard]] std::filesystem::path spare_name() const;
  void check(bool succeeded) const;

  std::string path_;
  std::filesystem::path target_;     // empty if there is nothing left to commit
  std::filesystem::path temporary_;  // its name meanwhile, if it needs one
  int descriptor_ = -1;
};

}  // namespace tilecheck::cli
