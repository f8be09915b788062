// Strict reading of a TOML file: every key must be asked for, and every key asked for must exist.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::devices {

// Keys are dotted paths, such as "l2.bytes". Every error is a ProfileError with file, line and key.
class TableReader {
 public:
  TableReader(std::string_view toml, std::string file);
  ~TableReader();

  [[nodiscard]] bool has(const std::string& key) const;
  // From now on, a key that the file lacks is read from this text, or from a later one.
  void fall_back_on(std::string_view toml);
  // From now on, the key has this value, which is in TOML.
  void override_with(const std::string& key, const std::string& value);

  // These return a default for a missing key, and leave it for check_keys() to report.
  std::string text(const std::string& key);
  double real(const std::string& key, double least, double most);
  std::vector<std::uint32_t> numbers(const std::string& key, std::uint32_t least,
                                     std::uint32_t most);
  template <std::unsigned_integral T>
  void read(const std::string& key, T& value, std::uint64_t least = 1,
            std::uint64_t most = std::numeric_limits<std::int32_t>::max()) {
    value = static_cast<T>(number(key, least, most));
  }

  // Unknown keys come before missing ones, because a misspelt key is both.
  void check_keys() const;
  void require(bool holds, const std::string& key, std::string_view rule) const;

 private:
  std::uint64_t number(const std::string& key, std::uint64_t least, std::uint64_t most);

  struct Document;
  std::unique_ptr<Document> document_;
};

}  // namespace tilecheck::devices
