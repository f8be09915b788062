#include "cli/json_report.h"

#include <array>

#include "cli/finding_json.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

// Goes up when a field is removed or changes its meaning.
constexpr int format_version = 1;

json::object waiver_object(const check::Waiver& waiver) {
  return {{"kind", string_of(name_of(waiver.kind))},
          {"reason", waiver.reason},
          {"line_in_file", waiver.own_line}};
}

json::object mutant_object(const Mutant& mutant) {
  constexpr std::array fates{"not-reached", "survived", "finding", "status", "hang"};
  json::object object{{"kind", string_of(name_of(mutant.change))},
                      {"killed", mutant.is_killed()},
                      {"fate", fates.at(static_cast<unsigned>(mutant.fate))},
                      {"evidence", mutant.evidence},
                      {"copies", mutant.instructions}};
  add_kernel(object, mutant.kernel);
  add_site(object, mutant.site);
  return object;
}

}  // namespace

std::string json_report(const Request& request, const Outcome& outcome) {
  const check::Report& report = outcome.report;
  json::object object;
  object["version"] = format_version;
  object["device"] = outcome.device.name;
  object["seed"] = request.settings.seed;
  object["checks"] =
      list(request.settings.checks, [](check::Kind kind) { return string_of(name_of(kind)); });
  object["command"] = repeating_command(request);
  object["program_status"] = outcome.ending.status;
  object["findings"] = list(report.findings, finding_object);
  object["waived"] = list(report.waived, [&](const check::Finding& finding) {
    json::object waived = finding_object(finding);
    waived["waiver"] = waiver_object(outcome.waiver_of(finding));
    return waived;
  });
  object["stale_waivers"] = list(outcome.stale_waivers, waiver_object);
  object["obstacles"] = list(report.obstacles, obstacle_object);
  object["not_simulated"] = list(report.not_simulated, [](const auto& entry) {
    return json::object{{"call", entry.first}, {"count", entry.second}};
  });
  object["launches"] = list(report.launches, launch_object);
  return json_file_text(object);
}

std::string json_report(std::span<const Mutant> mutants) {
  return json_file_text({{"version", format_version}, {"mutants", list(mutants, mutant_object)}});
}

}  // namespace tilecheck::cli
