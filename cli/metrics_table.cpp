#include "cli/metrics_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using Launch = traces::PredictedLaunch;
using Row = std::vector<std::string>;

const Row launch_columns{"ID",      "Process ID", "Process Name", "Host Name", "Kernel Name",
                         "Context", "Stream",     "Block Size",   "Grid Size", "Device",
                         "CC"};

struct Scale {
  std::string unit;
  double divisor = 1;
};

double value_of(const Launch& launch, const memory::Metric& metric) {
  return launch.metrics.at(std::string(metric.name));
}

Scale scale_for(const memory::Metric& metric, double largest, bool base_units) {
  Scale scale{.unit = std::string(metric.unit)};
  if (base_units || (metric.unit != "byte" && metric.unit != "ns")) return scale;
  const Row larger_units =
      metric.unit == "ns" ? Row{"us", "ms", "s"} : Row{"Kbyte", "Mbyte", "Gbyte", "Tbyte"};
  for (const std::string& unit : larger_units) {
    if (largest < 1000 * scale.divisor) break;
    scale = {.unit = unit, .divisor = 1000 * scale.divisor};
  }
  return scale;
}

// With commas between thousands, whatever the locale.
std::string number(double value, const Scale& scale) {
  const bool whole = scale.divisor == 1 && scale.unit != "%";
  std::string text = fmt::format("{:.{}f}", value / scale.divisor, whole ? 0 : 2);
  for (std::size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3) {
    text.insert(end - 3, ",");
  }
  return text;
}

std::string csv_line(const Row& row) {
  std::string line;
  for (const std::string& cell : row) {
    line += line.empty() ? "\"" : ",\"";
    // A spreadsheet would take these for the start of a formula.
    if (cell.find_first_of("=+-@\t\r") == 0) line += '\'';
    for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
    line += '"';
  }
  return line + '\n';
}

Row describe(const MetricsTable& table, std::size_t id) {
  const Launch& launch = *table.launches[id];
  const stream::Process& process = launch.process;
  return {std::to_string(id),
          std::to_string(process.id),
          std::filesystem::path(process.program).filename(),
          "127.0.0.1",
          demangled(launch.record.kernel->name),
          "1",
          std::to_string(launch.record.stream),
          triple(launch.record.shape.block),
          triple(launch.record.shape.grid),
          "0",
          fmt::format("{}.{}", table.device.compute_major, table.device.compute_minor)};
}

std::string raw_csv(const MetricsTable& table) {
  Row names = launch_columns;
  Row units(names.size());
  std::vector<Row> rows(table.launches.size());
  for (std::size_t id = 0; id < rows.size(); ++id) rows[id] = describe(table, id);
  for (const memory::Metric& metric : table.metrics) {
    double largest = 0;
    for (const Launch* launch : table.launches) {
      largest = std::max(largest, value_of(*launch, metric));
    }
    const Scale scale = scale_for(metric, largest, table.base_units);
    names.emplace_back(metric.name);
    units.push_back(scale.unit);
    for (std::size_t id = 0; id < rows.size(); ++id) {
      rows[id].push_back(number(value_of(*table.launches[id], metric), scale));
    }
  }
  std::string csv = csv_line(names) + csv_line(units);
  for (const Row& row : rows) csv += csv_line(row);
  return csv;
}

// Its name, unit and value.
std::array<std::string, 3> detail(const Launch& launch, const memory::Metric& metric,
                                  bool base_units) {
  const double value = value_of(launch, metric);
  const Scale scale = scale_for(metric, value, base_units);
  return {std::string(metric.name), scale.unit, number(value, scale)};
}

std::string details_csv(const MetricsTable& table) {
  Row names = launch_columns;
  names.insert(names.end(), {"Section Name", "Metric Name", "Metric Unit", "Metric Value"});
  std::string csv = csv_line(names);
  for (std::size_t id = 0; id < table.launches.size(); ++id) {
    for (const memory::Metric& metric : table.metrics) {
      const auto [name, unit, value] = detail(*table.launches[id], metric, table.base_units);
      Row row = describe(table, id);
      row.insert(row.end(), {"Command line profiler metrics", name, unit, value});
      csv += csv_line(row);
    }
  }
  return csv;
}

}  // namespace

std::string MetricsTable::text() const {
  std::size_t width = 0;
  for (const memory::Metric& metric : metrics) width = std::max(width, metric.name.size());
  std::string text;
  for (const Launch* launch : launches) {
    text += fmt::format("{}{} {}x{}\n", text.empty() ? "" : "\n",
                        kernel_title(launch->record.kernel->name),
                        triple(launch->record.shape.grid), triple(launch->record.shape.block));
    for (const memory::Metric& metric : metrics) {
      const auto [name, unit, value] = detail(*launch, metric, base_units);
      text += fmt::format("  {:<{}}  {:>6}  {:>15}\n", name, width, unit, value);
    }
    if (launch->time) text += fmt::format("  {}\n", launch->time->explanation());
  }
  return printable(std::move(text));
}

std::string MetricsTable::csv(Page page) const {
  return page == Page::raw ? raw_csv(*this) : details_csv(*this);
}

}  // namespace tilecheck::cli
