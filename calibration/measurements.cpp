#include "calibration/measurements.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace tilecheck::calibration {
namespace {

constexpr std::array metrics{"gpu__time_duration.sum", "dram__bytes_read.sum",
                             "dram__bytes_write.sum"};

std::optional<double> number_in(std::string text) {
  std::erase(text, ',');
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value) || value < 0)
    return std::nullopt;
  return value;
}

// "2080 1024 0 launch.cycles: empty"
std::optional<Measurement> read_probe(std::istream& words) {
  std::array<std::string, 4> fields;
  Measurement probe;
  for (std::string& field : fields) words >> field;
  std::getline(words >> std::ws, probe.label);
  const auto& [time, read, written, key] = fields;
  const std::optional<double> nanoseconds = number_in(time);
  probe.dram_read_bytes = number_in(read);
  probe.dram_written_bytes = number_in(written);
  const bool counters_are_whole =
      (probe.dram_read_bytes && probe.dram_written_bytes) || (read == "-" && written == "-");
  if (!nanoseconds || !counters_are_whole || !key.ends_with(':') || probe.label.empty()) {
    return std::nullopt;
  }
  probe.nanoseconds = *nanoseconds;
  probe.key = key.substr(0, key.size() - 1);
  return probe;
}

Measurements parse(std::string_view text, const std::string& file, bool is_saved) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Measurements measurements;
  std::istringstream lines{std::string(text)};
  std::size_t number = 0;
  const auto refuse = [&](std::string_view why) {
    throw std::runtime_error(fmt::format("{}:{}: {}", file, number, why));
  };
  for (std::string line; std::getline(lines, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (++number == 1 && is_saved) {
      if (line == measurements_header) continue;
      if (line.find('\r') != std::string::npos) refuse("lines must end with LF or CRLF");
      refuse(line.starts_with("tilecheck measurements ")
                 ? "it is for a later tilecheck"
                 : "these are not tilecheck's measurements");
    }
    std::istringstream words(line);
    std::string kind;
    if (!(words >> kind) || kind.starts_with('#')) continue;
    if (std::string key; kind == "device" && words >> key) {
      std::getline(words >> std::ws, measurements.device[key]);
    } else if (auto probe = kind == "probe" ? read_probe(words) : std::nullopt) {
      if (is_saved && probe->nanoseconds == 0) refuse("a probe cannot take no time");
      measurements.probes.push_back(std::move(*probe));
    } else {
      refuse("expected 'device KEY VALUE' or 'probe NANOSECONDS READ WRITTEN KEY: LABEL'");
    }
  }
  if (measurements.probes.empty()) refuse("there are no probes");
  return measurements;
}

std::vector<std::string> cells_of(const std::string& line) {
  const boost::tokenizer cells(line, boost::escaped_list_separator<char>("", ",", "\""));
  return {cells.begin(), cells.end()};
}

}  // namespace

Measurements parse_probe_output(std::string_view text, const std::string& file) {
  return parse(text, file, false);
}

Measurements parse_measurements(std::string_view text, const std::string& file) {
  return parse(text, file, true);
}

std::string format_measurements(const Measurements& measurements) {
  const auto bytes = [](std::optional<double> count) {
    return count ? fmt::format("{:.0f}", *count) : "-";
  };
  std::string text = fmt::format("{}\n", measurements_header);
  for (const auto& [key, value] : measurements.device) {
    text += fmt::format("device {} {}\n", key, value);
  }
  for (const Measurement& probe : measurements.probes) {
    text +=
        fmt::format("probe {:.0f} {} {} {}: {}\n", probe.nanoseconds, bytes(probe.dram_read_bytes),
                    bytes(probe.dram_written_bytes), probe.key, probe.label);
  }
  return text;
}

std::string nsight_metrics() { return fmt::to_string(fmt::join(metrics, ",")); }

bool take_from_nsight(std::string_view csv, Measurements& run) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines{std::string(csv)};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('"')) rows.push_back(cells_of(line));
  }
  constexpr std::size_t heading_rows = 2;  // names and units
  if (rows.size() != heading_rows + run.probes.size()) return false;
  for (std::size_t index = heading_rows; Measurement& probe : run.probes) {
    const std::vector<std::string>& row = rows[index++];
    std::array<double, metrics.size()> values{};
    for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
      const std::size_t column = std::ranges::find(rows[0], metrics[metric]) - rows[0].begin();
      const std::optional<double> value =
          column < row.size() ? number_in(row[column]) : std::nullopt;
      if (!value) return false;
      values[metric] = *value;
    }
    probe.nanoseconds = values[0];
    probe.dram_read_bytes = values[1];
    probe.dram_written_bytes = values[2];
  }
  return true;
}

Measurements median_of(std::span<const Measurements> runs) {
  Measurements median = runs.front();
  for (std::size_t index = 0; index < median.probes.size(); ++index) {
    const auto middle = [&](auto member) {
      std::vector<std::decay_t<decltype(median.probes[index].*member)>> values;
      values.reserve(runs.size());
      for (const Measurements& run : runs) values.push_back(run.probes.at(index).*member);
      std::ranges::sort(values);
      median.probes[index].*member = values[values.size() / 2];
    };
    middle(&Measurement::nanoseconds);
    middle(&Measurement::dram_read_bytes);
    middle(&Measurement::dram_written_bytes);
  }
  return median;
}

}  // namespace tilecheck::calibration
