#include <fmt/core.h>

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <cmath>

#include "traces/compare/comparison.h"

namespace tilecheck::traces {
namespace {

constexpr double label_width = 400;
constexpr double axis_width = 480;
constexpr double margin = 30;
constexpr double top = 56;
constexpr double row_height = 34;
constexpr double longest_reach = 4;

std::string escaped(const std::string& text) {
  std::string xml;
  for (const char letter :
       boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size())) {
    if (letter == '<' || letter == '>' || letter == '&' || letter == '"') {
      xml += fmt::format("&#{};", int{letter});
    } else {
      xml += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return xml;
}

double doublings(const Difference& one) {
  if (one.predicted == one.measured) return 0;
  return std::log2(std::abs(one.predicted) / std::abs(one.measured));
}

}  // namespace

std::string plot_as_svg(const Comparison& comparison) {
  std::map<std::string, std::vector<const Difference*>> rows;
  double reach = 0.25;  // of the axis, in doublings; dots beyond the longest sit at its ends
  for (const Difference& one : comparison.differences) {
    rows[one.metric].push_back(&one);
    while (std::abs(doublings(one)) > reach && reach < longest_reach) reach *= 2;
  }
  const auto x_of = [&](double at) {
    return label_width + axis_width * (std::clamp(at, -reach, reach) / reach + 1) / 2;
  };
  const double bottom = top + row_height * static_cast<double>(rows.size());
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="{}" y="22" font-size="15" font-weight="bold">Predicted / measured, for each launch</text>
<text x="{}" y="40" fill="#555">A blue dot is within its tolerance, and a red ring is not.</text>
)",
      label_width + axis_width + margin, bottom + margin, label_width, label_width);
  const auto beyond = [](int tick) { return tick == -2 ? "≤ " : tick == 2 ? "≥ " : ""; };
  for (int tick = -2; tick <= 2; ++tick) {
    svg += fmt::format(
        R"(<path d="M{0} {1}V{2}" stroke="{3}"/><text x="{0}" y="{4}" text-anchor="middle">{6}{5:.3g}×</text>
)",
        x_of(tick * reach / 2), top, bottom, tick == 0 ? "#444" : "#ddd", bottom + 18,
        std::exp2(tick * reach / 2), reach < longest_reach ? "" : beyond(tick));
  }
  for (double y = top; const auto& [metric, dots] : rows) {
    svg += fmt::format(
        R"(<path d="M10 {}H{}" stroke="#eee"/><text x="{}" y="{}" text-anchor="end">{}</text>
)",
        y + row_height, label_width + axis_width, label_width - 12, y + 21, escaped(metric));
    for (double place = 0.5; const Difference* one : dots) {
      svg += fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" {}><title>launch {}, {}: {}</title></circle>
)",
          x_of(doublings(*one)),
          y + 5 + (row_height - 10) * place++ / static_cast<double>(dots.size()),
          one->passes() ? R"(fill="#1f6fb2" fill-opacity="0.7")"
                        : R"(fill="white" stroke="#c62828" stroke-width="2")",
          one->launch, escaped(one->kernel), one->error());
    }
    y += row_height;
  }
  return svg + "</svg>\n";
}

}  // namespace tilecheck::traces
