#include "traces/residency/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/memory/line.h"
#include "traces/residency/charts.h"
#include "traces/residency/wording.h"

namespace tilecheck::traces {
namespace {

constexpr std::size_t most_tensors = 8;  // of one launch
constexpr std::size_t most_lines = 12;
constexpr std::size_t most_open_launches = 4;

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>What stays in L2</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2127; background: #fff;
       max-width: 1040px; margin: 1.5em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.5em; margin-bottom: 0 }
h2, summary { font-size: 1.15em; font-weight: 600; margin: 1.3em 0 .3em }
h3 { font-size: 1em; margin: 0 0 .4em }
summary { cursor: pointer; border-top: 1px solid #d5d9de; padding-top: .7em }
p, figcaption { color: #555d68; margin: .3em 0 }
svg { width: 100%; font-size: 12px; fill: #555d68 }
.grid { stroke: #e3e6ea } .edge { stroke: #555d68; stroke-width: .7 } .strip { fill: #f3f4f6 }
.key { display: inline-block; width: .8em; height: .8em; margin: 0 .35em 0 .9em }
.key:first-child { margin-left: 0 }
.tensor { border-left: 4px solid; padding-left: .9em; margin: 1.1em 0 }
.tensor div { display: flex; flex-wrap: wrap; gap: 0 2em; align-items: start }
.tensor table { flex: 1 1 26em } .tensor th { width: 9em }
figure { flex: 0 1 430px; margin: 0; font-size: .85em }
table { border-collapse: collapse; font-size: .92em } .lines { width: 100% }
th, td { text-align: left; padding: .12em .8em .12em 0; vertical-align: top }
th { font-weight: 400; color: #555d68; white-space: nowrap }
.lines td, .lines th { border-bottom: 1px solid #e3e6ea }
.lines :is(td, th):not(:first-child) { text-align: right; white-space: nowrap }
code { display: block; color: #555d68; font-size: .9em }
</style></head><body>
)";

std::string key(std::string_view colour, std::string_view name) {
  return fmt::format(R"(<span class="key" style="background:{}"></span>{})", colour, escaped(name));
}

std::string tensor_section(const Residency& residency, const TensorUse& use,
                           std::string_view colour) {
  std::string rows;
  const auto row = [&](std::string_view heading, const std::string& text) {
    rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>", heading, escaped(text));
  };
  const auto amount = in_binary_units;
  row("Touched",
      fmt::format("{} read, {} written", amount(use.distinct_read), amount(use.distinct_written)));
  row("Hits in L2", amount(use.hits));
  row("Read from DRAM",
      fmt::format(
          "{}: {} first touch, {} capacity, {} conflict{}", amount(use.dram_read()),
          amount(use.first_touch), amount(use.capacity), amount(use.conflict),
          use.partial_writes != 0 ? ", " + amount(use.partial_writes) + " partial writes" : ""));
  row("Written to DRAM", amount(use.dram_written));
  if (!use.evicted_by.empty()) row("Evicted by", evictors_of(residency, use));
  row("In L2",
      fmt::format("{} at the start; {} left for the next launch, {} of it dirty",
                  amount(use.found.resident), amount(use.left.resident), amount(use.left.dirty)));
  std::string figure;
  if (use.misses_up_to(0) != use.first_touch + use.partial_writes) {
    figure = fmt::format(
        "<figure>{}<figcaption>DRAM reads if L2 were an ideal LRU cache of each size. The bars are "
        "reuse distances.</figcaption></figure>",
        miss_curve(residency.bins, use, colour));
  }
  return fmt::format(
      R"(<section class="tensor" style="border-color:{}"><h3>{}</h3><div><table>{}</table>{}</div>)"
      "</section>\n",
      colour, escaped(sentence_for(residency, use)), rows, figure);
}

std::string line_table(std::span<const memory::Share> lines, const SourceReader& read_source) {
  std::string rows;
  std::size_t shown = 0;
  for (const memory::Share& line : lines) {
    const memory::Counters& counted = line.counters;
    if (counted.l2_reads + counted.l2_writes + counted.dram_reads + counted.dram_writes == 0)
      continue;
    if (shown++ == most_lines) break;
    rows += fmt::format("<tr><td>{}<code>{}</code></td>", escaped(line.name),
                        line.lines.empty() ? "" : escaped(read_source(line.lines.back())));
    for (const std::uint64_t sectors :
         {counted.l2_reads, counted.l2_writes, counted.dram_reads, counted.dram_writes}) {
      rows += fmt::format("<td>{}</td>", in_binary_units(sectors * memory::sector_bytes));
    }
    rows += "</tr>\n";
  }
  return R"(<table class="lines"><tr><th>Source line</th><th>L2 read</th><th>L2 written</th>)"
         "<th>DRAM read</th><th>DRAM written</th></tr>\n" +
         rows + "</table>\n";
}

std::string process_section(const Residency& residency, const SourceReader& read_source) {
  const Palette palette(residency);
  std::string keys;
  for (const TensorId tensor : palette.tensors()) {
    keys += key(palette.colour_of(tensor), residency.name_of(tensor));
  }
  std::string text = fmt::format(
      "<h1>What stays in L2: {}</h1>\n<p>Predicted by tilecheck for {}, whose L2 has {}.</p>\n"
      "<h2>Bytes in L2</h2>\n<p>{}</p>\n{}\n"
      "<p>Each tensor's darkest band is dirty, the next is clean, and the lightest is copies in "
      "the "
      "partition that is not their home.</p>\n"
      "<h2>Addresses over time</h2>\n<p>{}{}{}{} of what was asked came from DRAM</p>\n{}\n"
      "<p>Each tensor starts at the top of its strip.</p>\n",
      escaped(residency.program), escaped(residency.device),
      in_binary_units(residency.bins.l2_bytes), keys, residency_chart(residency, palette),
      key("#2c7bb6", "under 2%"), key("#abd9e9", "under 10%"), key("#fdae61", "under half"),
      key("#d7191c", "over half"), address_map(residency, palette));
  std::size_t opened = 0;
  for (const LaunchResidency& launch : residency.launches) {
    text += fmt::format("<details{}><summary>Launch {}: {} ({:.1f} µs)</summary>\n",
                        opened++ < most_open_launches ? " open" : "", launch.number,
                        escaped(launch.kernel), launch.duration_ns / 1000);
    const std::size_t shown = std::min(launch.tensors.size(), most_tensors);
    for (const TensorUse& use : std::span(launch.tensors).first(shown)) {
      text += tensor_section(residency, use, palette.colour_of(use.tensor));
    }
    if (shown < launch.tensors.size()) {
      text += fmt::format("<p>{} more tensors move less.</p>\n", launch.tensors.size() - shown);
    }
    text += line_table(launch.lines, read_source) + "</details>\n";
  }
  if (residency.launches_left_out != 0) {
    text += fmt::format("<p>The last {} launches are left out.</p>\n", residency.launches_left_out);
  }
  return text;
}

}  // namespace

std::string residency_page(const std::list<Residency>& processes, const SourceReader& read_source) {
  std::string body;
  for (const Residency& residency : processes) {
    if (!residency.launches.empty()) body += process_section(residency, read_source);
  }
  return fmt::format("{}{}</body></html>\n", head,
                     body.empty() ? "<p>No launch was profiled.</p>\n" : body);
}

}  // namespace tilecheck::traces
