#include "nightly/trends.h"

#include <fmt/format.h>

#include <algorithm>

#include "nightly/counters.h"
#include "nightly/junit.h"

namespace tilecheck::nightly {
namespace {

constexpr double width = 130;
constexpr double height = 34;
constexpr double margin = 4;

struct Point {
  double x = 0;
  const Night* night = nullptr;
  Figure figure;
};

}  // namespace

std::string trend_svg(const std::vector<const Night*>& nights, const std::string& program,
                      const Measurement& launch, const std::string& metric) {
  std::vector<Point> points;
  std::vector<double> values;
  const double step = (width - 2 * margin) / std::max<double>(nights.size() - 1.0, 6);
  for (std::size_t i = 0; i < nights.size(); ++i) {
    const Measurement* same = find_measurement(*nights[i]->program(program), launch);
    if (same == nullptr || !same->metrics.contains(metric)) continue;
    const Figure& figure = same->metrics.at(metric);
    points.push_back({width - margin - step * (nights.size() - 1 - i), nights[i], figure});
    values.insert(values.end(), {figure.measured, figure.predicted.value_or(figure.measured)});
  }
  if (points.empty()) return {};
  // The scale spans a fifth of the value at least, so that noise looks like noise.
  const auto [low, high] = std::ranges::minmax(values);
  const double span = std::max({high - low, high / 5, 1.0});
  const auto y_of = [&, middle = (low + high) / 2](double value) {
    return height / 2 - (value - middle) / span * (height - 2 * margin);
  };

  std::string measured;
  std::string predicted;
  std::string dots;
  for (const auto& [x, night, figure] : points) {
    measured += fmt::format("{:.1f},{:.1f} ", x, y_of(figure.measured));
    if (figure.predicted) {
      predicted +=
          fmt::format("{0:.1f},{2:.1f} {1:.1f},{2:.1f} ", x - 2, x + 2, y_of(*figure.predicted));
    }
    dots += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="2"><title>{}: {}, predicted {}</title></circle>)", x,
        y_of(figure.measured), markup_text(night->setting.started),
        figure_text(metric, figure.measured),
        figure.predicted ? figure_text(metric, *figure.predicted) : "nothing");
  }
  return fmt::format(
      R"(<svg viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="img" aria-label="its trend">)"
      R"(<polyline class="predicted" points="{2}"/><polyline points="{3}"/>{4}</svg>)",
      width, height, predicted, measured, dots);
}

}  // namespace tilecheck::nightly
