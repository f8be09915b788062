#include "cli/metrics_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/text.h"
#include "traces/compare/csv.h"

namespace tilecheck::cli {
namespace {

using traces::csv_line;
using Launch = traces::PredictedLaunch;
using Row = std::vector<std::string>;

const Row launch_columns{"ID",      "Process ID", "Process Name", "Host Name", "Kernel Name",
                         "Context", "Stream",     "Block Size",   "Grid Size", "Device",
                         "CC"};

struct Scale {
  std::string unit;
  double divisor = 1;
};

// A launch, or a share of one.
struct Entry {
  Row description;
  std::map<std::string, double> metrics;

  [[nodiscard]] double value_of(const memory::Metric& metric) const {
    return metrics.at(std::string(metric.name));
  }
};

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

std::string number(double value, const Scale& scale) {
  return grouped(value / scale.divisor, scale.divisor == 1 && scale.unit != "%" ? 0 : 2);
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

Row headings_of(const MetricsTable& table) {
  Row names = launch_columns;
  if (table.split != Split::none) {
    names.emplace_back(table.split == Split::tensor ? "Tensor" : "Source Line");
  }
  return names;
}

void add_entries(const MetricsTable& table, std::size_t id, std::vector<Entry>& entries) {
  const Launch& launch = *table.launches[id];
  const Row description = describe(table, id);
  if (table.split == Split::none) return entries.push_back({description, launch.metrics});
  for (const memory::Share& share : table.split == Split::tensor ? launch.tensors : launch.lines) {
    entries.push_back({description, launch.metrics_of(share)});
    entries.back().description.push_back(share.name);
  }
}

// Adds a column to the rows, one for each entry, and returns its unit.
std::string add_column(const std::vector<Entry>& entries, const memory::Metric& metric,
                       bool base_units, std::vector<Row>& rows) {
  double largest = 0;
  for (const Entry& entry : entries) largest = std::max(largest, entry.value_of(metric));
  const Scale scale = scale_for(metric, largest, base_units);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    rows[i].push_back(number(entries[i].value_of(metric), scale));
  }
  return scale.unit;
}

std::string raw_csv(const MetricsTable& table, const std::vector<Entry>& entries) {
  Row names = headings_of(table);
  Row units(names.size());
  std::vector<Row> rows(entries.size());
  std::ranges::transform(entries, rows.begin(), &Entry::description);
  for (const memory::Metric& metric : table.metrics) {
    names.emplace_back(metric.name);
    units.push_back(add_column(entries, metric, table.base_units, rows));
  }
  std::string csv = csv_line(names) + csv_line(units);
  for (const Row& row : rows) csv += csv_line(row);
  return csv;
}

// Its name, unit and value.
std::array<std::string, 3> detail(double value, const memory::Metric& metric, bool base_units) {
  const Scale scale = scale_for(metric, value, base_units);
  return {std::string(metric.name), scale.unit, number(value, scale)};
}

std::string details_csv(const MetricsTable& table, const std::vector<Entry>& entries) {
  Row names = headings_of(table);
  names.insert(names.end(), {"Section Name", "Metric Name", "Metric Unit", "Metric Value"});
  std::string csv = csv_line(names);
  for (const Entry& entry : entries) {
    for (const memory::Metric& metric : table.metrics) {
      const auto [name, unit, value] = detail(entry.value_of(metric), metric, table.base_units);
      Row row = entry.description;
      row.insert(row.end(), {"Command line profiler metrics", name, unit, value});
      csv += csv_line(row);
    }
  }
  return csv;
}

// The names come last, since they may be long.
std::string split_text(const MetricsTable& table, std::size_t id) {
  std::vector<Entry> entries;
  add_entries(table, id, entries);
  std::erase_if(entries, [&](const Entry& entry) {
    return std::ranges::all_of(table.metrics, [&](auto& one) { return entry.value_of(one) == 0; });
  });
  Row names;
  Row units;
  std::vector<Row> rows(entries.size());
  for (const memory::Metric& metric : table.metrics) {
    names.emplace_back(metric.heading);
    units.push_back(add_column(entries, metric, table.base_units, rows));
  }
  const std::size_t width = table.base_units ? 14 : 11;
  std::string text = fmt::format("\n {:>{}}  {}\n {:>{}}\n", fmt::join(names, " "), width,
                                 headings_of(table).back(), fmt::join(units, " "), width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    text +=
        fmt::format(" {:>{}}  {}\n", fmt::join(rows[i], " "), width, entries[i].description.back());
  }
  return text;
}

}  // namespace

std::string MetricsTable::text() const {
  std::size_t width = 0;
  for (const memory::Metric& metric : metrics) width = std::max(width, metric.name.size());
  std::string text;
  for (std::size_t id = 0; id < launches.size(); ++id) {
    const Launch* const launch = launches[id];
    text += fmt::format("{}{} {}x{}\n", text.empty() ? "" : "\n",
                        kernel_title(launch->record.kernel->name),
                        triple(launch->record.shape.grid), triple(launch->record.shape.block));
    for (const memory::Metric& metric : metrics) {
      const auto [name, unit, value] =
          detail(launch->metrics.at(std::string(metric.name)), metric, base_units);
      text += fmt::format("  {:<{}}  {:>6}  {:>15}\n", name, width, unit, value);
    }
    if (launch->time) text += fmt::format("  {}\n", launch->time->explanation());
    if (split != Split::none) text += split_text(*this, id);
  }
  return printable(std::move(text));
}

std::string MetricsTable::csv(Page page) const {
  std::vector<Entry> entries;
  for (std::size_t id = 0; id < launches.size(); ++id) add_entries(*this, id, entries);
  return page == Page::raw ? raw_csv(*this, entries) : details_csv(*this, entries);
}

}  // namespace tilecheck::cli
