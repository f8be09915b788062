// The simulator's side of <tilecheck/control.h>.
#include "tilecheck/control.h"

#include <string>
#include <vector>

#include "sim/runtime/core/entry.h"

using namespace tilecheck::runtime;

void tilecheck_visit_findings(TilecheckFindingVisitor visitor, void* user_data) {
  std::vector<tilecheck::check::Finding> findings;
  enter(__func__, Needs::nothing, Setup::by_program,
        [&](Device& device) { findings = device.machine.reporter.findings(); });
  for (const tilecheck::check::Finding& finding : findings) {
    std::vector<TilecheckLocation> locations;
    locations.reserve(finding.site.lines.size());
    for (const auto& line : finding.site.lines) locations.push_back({line.file.c_str(), line.line});
    const std::string kind(name_of(finding.kind));
    const std::string severity(name_of(finding.severity));
    const TilecheckFinding raw{sizeof raw,
                               kind.c_str(),
                               severity.c_str(),
                               finding.message.c_str(),
                               finding.kernel.c_str(),
                               locations.data(),
                               locations.size()};
    visitor(&raw, user_data);
  }
}

void tilecheck_clear_findings() {
  enter(__func__, Needs::nothing, Setup::by_program, [](Device& device) {
    device.machine.reporter.clear_findings();
    device.machine.clear_trap();
    last_error() = CUDA_SUCCESS;
  });
}
