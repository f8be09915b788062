#include "calibration/profile_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

namespace tilecheck::calibration {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

double number_in(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return std::strtod(digits.c_str(), nullptr);
}

std::string as_string(std::string name) {
  std::erase_if(name,
                [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '#'; });
  return '"' + name + '"';
}

// No device reports its GPCs.
std::string even_groups(std::uint32_t sms) {
  constexpr std::uint32_t usual = 16;
  std::vector<std::uint32_t> groups((sms + usual - 1) / usual);
  for (std::uint32_t sm = 0; sm < sms; ++sm) ++groups[sm / 2 % groups.size()];
  return fmt::format("[{}]", fmt::join(groups, ", "));
}

}  // namespace

ProfileText::ProfileText(std::string toml, std::string file)
    : toml_(std::move(toml)), file_(std::move(file)) {}

std::string_view ProfileText::value_of(std::string_view key) const {
  std::string table;
  for (std::string_view left = toml_; !left.empty();) {
    const std::size_t length = std::min(left.find('\n'), left.size());
    const std::string_view line = trimmed(left.substr(0, std::min(length, left.find('#'))));
    left.remove_prefix(std::min(length + 1, left.size()));
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      table = std::string(line.substr(1, line.size() - 2)) + '.';
    } else if (equals != std::string_view::npos &&
               table + std::string(trimmed(line.substr(0, equals))) == key) {
      return trimmed(line.substr(equals + 1));
    }
  }
  throw devices::ProfileError(
      fmt::format("{}: {}: a profile to start from must have a line for it", file_, key));
}

double ProfileText::number(std::string_view key) const { return number_in(value_of(key)); }

void ProfileText::set(std::string_view key, std::string_view value) {
  const std::string_view old = value_of(key);
  toml_.replace(old.data() - toml_.data(), old.size(), value);
}

void ProfileText::set(std::string_view key, double value) {
  set(key, std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value));
}

void ProfileText::describe(const Measurements& measurements) {
  const devices::Profile before = parsed();
  for (const auto& [key, value] : measurements.device) {
    if (key == "name") {
      set(key, as_string(value));
    } else if (key == "sm_count") {
      const auto sms = static_cast<std::uint32_t>(std::clamp(number_in(value), 1.0, 1e5));
      if (sms != before.sm_count()) set("gpc_sms", even_groups(sms));
    } else if (number(key) != number_in(value)) {
      set(key, value);
    }
  }
  const devices::Profile after = parsed();
  const auto scale = [&](std::string_view key, double factor) {
    set(key, std::max(std::round(number(key) * factor), 1.0));
  };
  scale("memory.slices",
        static_cast<double>(after.l2.bytes) / static_cast<double>(before.l2.bytes));
  scale("pacing.dram_bytes_per_cycle", after.dram.bytes_per_second() / after.clock_khz /
                                           (before.dram.bytes_per_second() / before.clock_khz));
}

}  // namespace tilecheck::calibration
