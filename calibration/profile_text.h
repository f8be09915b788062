// A profile as text, so that changing its values keeps its comments and its order.
#pragma once

#include <string>
#include <string_view>

#include "calibration/measurements.h"
#include "sim/devices/profile.h"

namespace tilecheck::calibration {

// Keys are dotted, and each must stand on a line of its own. Errors are devices::ProfileError.
class ProfileText {
 public:
  ProfileText(std::string toml, std::string file);

  [[nodiscard]] const std::string& text() const { return toml_; }
  [[nodiscard]] devices::Profile parsed() const { return devices::parse_profile(toml_, file_); }

  [[nodiscard]] double number(std::string_view key) const;
  void set(std::string_view key, std::string_view value);
  // To four significant digits.
  void set(std::string_view key, double value);

  // Sets what the device reports, and what follows from that.
  void describe(const Measurements& measurements);

 private:
  [[nodiscard]] std::string_view value_of(std::string_view key) const;

  std::string toml_;
  std::string file_;
};

}  // namespace tilecheck::calibration
