#include "cli/sarif_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "cli/json_values.h"
#include "cli/site_text.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

constexpr const char* root_id = "SRCROOT";

// Braces would be placeholders, and "[a](b)" a link.
json::object message_of(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (c == '(' && plain.ends_with(']')) plain += ' ';
    plain.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return {{"text", plain}};
}

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path) {
    const bool is_plain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
    uri += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

json::object location_of(const std::string& file, std::uint32_t line) {
  const std::string path = short_path(file);
  json::object artifact{{"uri", uri_of(path)}};
  if (!path.starts_with('/')) artifact["uriBaseId"] = root_id;
  json::object physical{{"artifactLocation", artifact}};
  if (line != 0) physical["region"].emplace_object()["startLine"] = line;
  return {{"physicalLocation", physical}};
}

// Viewers mark one line, which should be the user's and not that of a header that was inlined.
const events::SourceLine& primary_line(const events::Site& site) {
  const auto own = std::ranges::find_if(site.lines, [](const events::SourceLine& place) {
    return !short_path(place.file).starts_with('/');
  });
  return own != site.lines.end() ? *own : site.lines.front();
}

json::array locations_of(const std::string& kernel, const events::Site& site) {
  json::object location;
  if (!site.lines.empty()) location = location_of(primary_line(site).file, primary_line(site).line);
  if (!kernel.empty()) {
    location["logicalLocations"].emplace_array().push_back(
        json::object{{"name", check::function_name(kernel)},
                     {"fullyQualifiedName", check::demangled(kernel)},
                     {"decoratedName", kernel},
                     {"kind", "function"}});
  }
  json::array locations;
  if (!location.empty()) locations.push_back(location);
  return locations;
}

void add_related(json::array& related, const events::Site& site, const std::string& what) {
  for (const events::SourceLine& place : site.lines) {
    json::object location = location_of(place.file, place.line);
    location["id"] = related.size();
    location["message"] =
        message_of(&place == &site.lines.front() ? what : what + ", inlined here");
    related.push_back(location);
  }
}

std::string with_threads(std::string_view what, const std::optional<check::Threads>& threads) {
  return threads ? fmt::format("{}, by {}", what, threads_text(*threads)) : std::string(what);
}

json::object result_of(const check::Finding& finding) {
  json::array related;
  add_related(related, finding.site, with_threads("this instruction", finding.threads));
  if (const auto& other = finding.other) {
    add_related(related, other->site, with_threads(counterpart_role(finding), other->threads));
  }
  json::object result{{"ruleId", string_of(name_of(finding.kind))},
                      {"level", string_of(name_of(finding.severity))},
                      {"message", message_of(finding.message)},
                      {"occurrenceCount", finding.count}};
  result["locations"] = locations_of(finding.kernel, finding.site);
  result["relatedLocations"] = related;
  result["suppressions"].emplace_array();
  return result;
}

json::object rule_of(check::Kind kind) {
  return {{"id", string_of(name_of(kind))}, {"shortDescription", message_of(summary_of(kind))}};
}

json::object invocation_of(const Request& request, const Outcome& outcome) {
  json::object invocation{{"executionSuccessful", outcome.report.obstacles.empty()},
                          {"exitCode", outcome.exit_status()},
                          {"commandLine", repeating_command(request)}};
  invocation["toolExecutionNotifications"] =
      list(outcome.report.obstacles, [](const check::Obstacle& obstacle) {
        json::object note{{"level", "error"}, {"message", message_of(obstacle.message)}};
        note["locations"] = locations_of(obstacle.kernel, obstacle.site);
        return note;
      });
  invocation["toolConfigurationNotifications"] =
      list(outcome.stale_waivers, [&](const check::Waiver& waiver) {
        json::object note{{"level", "warning"}, {"message", message_of(stale_text(waiver))}};
        note["locations"].emplace_array().push_back(
            location_of(request.settings.waivers_file, waiver.own_line));
        return note;
      });
  return invocation;
}

}  // namespace

std::string sarif_report(const Request& request, const Outcome& outcome) {
  json::array results = list(outcome.report.findings, result_of);
  for (const check::Finding& finding : outcome.report.waived) {
    json::object result = result_of(finding);
    result["suppressions"].as_array().push_back(
        json::object{{"kind", "external"}, {"justification", outcome.waiver_of(finding).reason}});
    results.push_back(result);
  }
  json::object driver{{"name", "tilecheck"}, {"version", TILECHECK_VERSION}};
  driver["rules"] = list(check::all_kinds(), rule_of);

  json::object run;
  run["tool"].emplace_object()["driver"] = driver;
  run["invocations"].emplace_array().push_back(invocation_of(request, outcome));
  std::error_code ignored;
  run["originalUriBaseIds"].emplace_object()[root_id].emplace_object()["uri"] =
      uri_of(std::filesystem::current_path(ignored) / "");
  run["results"] = results;

  json::object log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                   {"version", "2.1.0"}};
  log["runs"].emplace_array().push_back(run);
  return json_file_text(log);
}

}  // namespace tilecheck::cli
