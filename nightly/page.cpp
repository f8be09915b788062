#include "nightly/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "nightly/counters.h"
#include "nightly/join.h"
#include "nightly/junit.h"
#include "nightly/trends.h"
#include "traces/prediction.h"

namespace tilecheck::nightly {
namespace {

constexpr std::size_t most_nights = 30;

constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2127; background: #fff;
       max-width: 1120px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin-bottom: .4em } h2 { font-size: 1.15em; margin: 1.6em 0 .4em }
p, small, th { color: #555d68 } p { margin: .3em 0 } small { display: block }
table { border-collapse: collapse; font-size: .92em } .wide { width: 100% } .scroll { overflow-x: auto }
th, td { text-align: left; padding: .25em 1em .25em 0; vertical-align: top }
th { font-weight: 400; white-space: nowrap } .wide tr > * { border-bottom: 1px solid #e3e6ea }
.figure { white-space: nowrap } .said { overflow-wrap: anywhere }
pre { background: #f3f4f6; padding: .5em; margin: .4em 0; white-space: pre-wrap; font-size: .88em }
.verdict { border-radius: 4px; padding: .05em .45em; white-space: nowrap; color: #fff; background: #b3261e }
.passed { background: #1e7a3c } .not-run { background: #8a6100 }
.nights td { padding: 1px } .nights .verdict { display: block; width: 1.5em; padding: 0; text-align: center }
.nights thead th { writing-mode: vertical-rl; rotate: 180deg; padding: .3em 0; font-size: .85em; vertical-align: middle }
svg { display: block; background: #f7f8f9 } circle { fill: #1f5fbf }
polyline { fill: none; stroke: #1f5fbf; stroke-width: 1.3 } .predicted { stroke: #d9730d }
)";

std::string badge(Verdict verdict) {
  return fmt::format(R"(<span class="verdict {}">{}</span>)", name_of(verdict), words_of(verdict));
}

std::string facts_of(const Setting& setting) {
  std::string rows;
  for (const auto& [name, value] :
       {std::pair{"Started", setting.started},
        {"Card", setting.card},
        {"Driver", setting.driver},
        {"Toolkit", setting.toolkit},
        {"Commit", setting.commit},
        {"Seed", fmt::format("{}, with tilecheck {}", setting.seed, setting.tilecheck)}}) {
    rows += fmt::format("<tr><th>{}<td class=\"said\">{}", name, markup_text(value));
  }
  return "<table>" + rows + "</table>\n";
}

// The worst come first.
std::string checks_of(const Night& night) {
  std::multimap<Verdict, std::string, std::greater<>> rows;
  for (const ProgramResult& program : night.programs) {
    for (const Check& check : program.checks) {
      std::string more;
      if (!check.details.empty()) more += "<pre>" + markup_text(check.details) + "</pre>";
      if (!check.replay.empty()) {
        more +=
            "<small>To replay it with no GPU:</small><pre>" + markup_text(check.replay) + "</pre>";
      }
      rows.emplace(
          check.verdict,
          fmt::format("<tr><td>{}<td>{}<td>{}<td class=\"said\">{}{}\n", markup_text(program.name),
                      check.name, badge(check.verdict), markup_text(check.message), more));
    }
  }
  return fmt::format(
      "<h2>Checks</h2><table class=\"wide\"><tr><th>Program<th>Check<th>Verdict<th>\n{}</table>\n",
      fmt::join(std::views::values(rows), ""));
}

// The history's nights that `is_wanted` takes, and then tonight.
template <class Predicate>
std::vector<const Night*> latest(const Night& night, const std::vector<Night>& history,
                                 Predicate is_wanted) {
  std::vector<const Night*> nights;
  for (const Night& other : history) {
    if (is_wanted(other)) nights.push_back(&other);
  }
  nights.push_back(&night);
  nights.erase(nights.begin(), nights.end() - std::min(nights.size(), most_nights));
  return nights;
}

std::string calendar_of(const Night& night, const std::vector<Night>& history) {
  const std::vector<const Night*> nights = latest(night, history, [&](const Night& other) {
    return other.setting.card == night.setting.card || other.verdict() == Verdict::not_run;
  });
  std::string html =
      "<h2>Nights on this card</h2><p>K: kernel wrong. S: simulator wrong. M: model drifted. "
      "T: kernel slower. ?: not run.</p><div class=\"scroll\"><table "
      "class=\"nights\"><thead><tr><td>";
  for (const Night* own : nights) html += "<th>" + markup_text(own->setting.started.substr(0, 10));
  html += "<tbody>";
  for (const ProgramResult& program : night.programs) {
    html += "\n<tr><th>" + markup_text(program.name);
    for (const Night* own : nights) {
      html += "<td>";
      const ProgramResult* same = own->program(program.name);
      if (same == nullptr) continue;
      constexpr std::array letters{"&#10003;", "?", "T", "M", "S", "K"};
      const Verdict verdict = same->verdict();
      html += fmt::format(
          R"(<span class="verdict {}" title="{}: {}; commit {}; driver {}; toolkit {}">{}</span>)",
          name_of(verdict), markup_text(own->setting.started), words_of(verdict),
          markup_text(own->setting.commit), markup_text(own->setting.driver),
          markup_text(own->setting.toolkit), letters.at(static_cast<std::size_t>(verdict)));
    }
  }
  return html + "</table></div>\n";
}

std::string heading_of(const std::string& metric) {
  const auto known = std::ranges::find(traces::all_metrics(), metric, &memory::Metric::name);
  return fmt::format(R"(<th title="{}">{})", markup_text(metric),
                     markup_text(known != traces::all_metrics().end() ? known->heading : metric));
}

std::string measurements_of(const Night& night, const ProgramResult& program,
                            const std::vector<Night>& history) {
  if (program.measurements.empty()) return {};
  const std::vector<const Night*> nights = latest(night, history, [&](const Night& other) {
    return is_comparable(night, other, program.name);
  });
  std::vector<std::string> metrics{time_metric};
  for (const std::string& metric : std::views::keys(program.measurements.front().metrics)) {
    if (metric != time_metric) metrics.push_back(metric);
  }
  std::string html = fmt::format(
      "<h2>{}</h2><p>Tonight's measurement, and the prediction's error. The charts show up to {} "
      "nights: measured in blue, predicted in orange.</p><div class=\"scroll\">"
      "<table class=\"wide\"><tr><th>Launch",
      markup_text(program.name), most_nights);
  for (const std::string& metric : metrics) html += heading_of(metric);
  for (const Measurement& own : program.measurements) {
    html += fmt::format("\n<tr><td class=\"said\">{}. {}<small>grid {}, block {}</small>",
                        own.launch.number, markup_text(own.launch.kernel),
                        fmt::join(own.launch.grid, "x"), fmt::join(own.launch.block, "x"));
    for (const std::string& metric : metrics) {
      const Figure& figure = own.metrics.at(metric);
      html += fmt::format(
          "<td class=\"figure\">{}{}{}", figure_text(metric, figure.measured),
          figure.predicted ? fmt::format(" ({:+.1f}%)", error_percent(metric, figure)) : "",
          trend_svg(nights, program.name, own, metric));
    }
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string page_of(const Night& night, const std::vector<Night>& history) {
  std::string html = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Nightly: {}</title>
<style>{}</style></head><body>
<h1>tilecheck nightly {}</h1>
{}{}{})",
      words_of(night.verdict()), style, badge(night.verdict()), facts_of(night.setting),
      checks_of(night), calendar_of(night, history));
  for (const ProgramResult& program : night.programs) {
    html += measurements_of(night, program, history);
  }
  return html + "</body></html>\n";
}

}  // namespace tilecheck::nightly
