#include "properties/library/findings.h"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <vector>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

std::string location_text(const control::Location& location, const std::string& indent) {
  std::error_code ignored;
  const std::string relative = std::filesystem::proximate(location.file, ignored);
  const std::string place =
      text(relative.empty() || relative.starts_with("../../") ? location.file : relative, ':',
           location.line, '\n');
  std::ifstream source(location.file);
  std::string line;
  for (std::uint32_t number = 0; source && number < location.line; ++number) {
    std::getline(source, line);
  }
  return source ? text(place, indent, "  ", line.erase(0, line.find_first_not_of(" \t")), '\n')
                : place;
}

}  // namespace

std::string access_text(const control::Access& access, const std::string& indent) {
  std::string lines;
  if (access.lanes != 0) {
    const int others = std::popcount(access.lanes) - 1;
    lines =
        text(indent, "by block (", access.block[0], ", ", access.block[1], ", ", access.block[2],
             "), warp ", access.warp, ", lane ", std::countr_zero(access.lanes),
             others != 0 ? text(" and ", others, " more\n") : "\n");
  }
  for (const control::Location& location : access.locations) {
    lines += text(indent, &location == &access.locations.front() ? "at " : "inlined at ",
                  location_text(location, indent));
  }
  if (access.locations.empty() && !access.kernel.empty())
    lines += text(indent, "in ", access.kernel, '\n');
  return lines;
}

std::string take_findings() {
  const std::vector<control::Finding> findings = control::findings();
  if (std::ranges::count(findings, "error", &control::Finding::severity) == 0) return {};
  control::clear_findings();
  std::string lines;
  bool was_simulated = true;
  for (const control::Finding& finding : findings) {
    lines += text(finding.severity, ": ", finding.kind, ": ", finding.message, '\n',
                  access_text(finding, "  "));
    if (finding.other) lines += text("  and the other:\n", access_text(*finding.other, "    "));
    for (const char* obstacle : {"unsupported", "unreadable", "wrong-call"}) {
      was_simulated = was_simulated && finding.kind != obstacle;
    }
  }
  if (!was_simulated) throw Invalid("the simulator could not run a case:\n" + lines);
  return lines;
}

}  // namespace tilecheck::properties
