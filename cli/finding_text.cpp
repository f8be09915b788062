#include "cli/finding_text.h"

#include <fmt/core.h>

#include <sstream>

#include "cli/nvcc.h"
#include "cli/site_text.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using Cause = check::Obstacle::Cause;

std::string describe_kernel(const std::string& symbol) {
  return symbol.empty() ? "" : fmt::format("  in kernel {}\n", kernel_title(symbol));
}

std::string describe_threads(const std::optional<check::Threads>& threads) {
  return threads ? fmt::format("  by {}\n", threads_text(*threads)) : "";
}

std::string indented(const std::string& text) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);) result += "  " + line + '\n';
  return result;
}

}  // namespace

std::string describe(const check::Finding& finding) {
  std::string text = fmt::format("{}: {}: {}\n", name_of(finding.severity), name_of(finding.kind),
                                 finding.message);
  text += describe_site(finding.site) + describe_kernel(finding.kernel) +
          describe_threads(finding.threads);
  if (const auto& other = finding.other) {
    const std::string details =
        describe_site(other->site) +
        describe_kernel(other->kernel != finding.kernel ? other->kernel : "") +
        describe_threads(other->threads);
    if (!details.empty())
      text += fmt::format("  {}:\n{}", counterpart_role(finding), indented(details));
  }
  if (finding.count > 1) text += fmt::format("  the first of {} here\n", finding.count);
  return text;
}

std::string describe(const check::Obstacle& obstacle) {
  std::string text = fmt::format("{}: {}\n", name_of(obstacle.cause), obstacle.message);
  text += describe_site(obstacle.site) + describe_kernel(obstacle.kernel);
  if (obstacle.cause == Cause::needs_rebuild) {
    text += fmt::format("  compile and link with: nvcc {}\n", nvcc_flags);
  }
  return text;
}

}  // namespace tilecheck::cli
