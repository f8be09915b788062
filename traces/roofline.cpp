#include "traces/roofline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

namespace tilecheck::traces {
namespace {

constexpr double width = 900;
constexpr double left = 100;
constexpr double right = width - 30;
constexpr double top = 50;
constexpr double bottom = 470;
constexpr double legend_top = bottom + 70;
constexpr double legend_row = 36;
constexpr std::size_t longest_title = 110;
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#7b3294", "#666666"};

// Names come from the program, and may hold anything.
std::string as_text(std::string_view name) {
  std::string text;
  for (const char c : name.substr(0, longest_title)) {
    if (c == '<' || c == '>' || c == '&') {
      text += fmt::format("&#{};", int{c});
    } else {
      text += c >= ' ' && c <= '~' ? c : '?';
    }
  }
  return name.size() > longest_title ? text + "..." : text;
}

std::string with_prefix(double value, std::string_view unit) {
  std::string_view prefix;
  for (const char* const next : {"k", "M", "G", "T", "P"}) {
    if (value < 999.5) break;
    value /= 1000;
    prefix = next;
  }
  return fmt::format("{:.3g} {}{}", value, prefix, unit);
}

struct Point {
  const RooflineEntry* launch = nullptr;
  std::string_view kind;  // of the arithmetic that keeps its units busy for longest
  timing::Arithmetic arithmetic;
  std::size_t repeats = 1;

  [[nodiscard]] double rate() const { return arithmetic.operations / launch->time.seconds; }
  [[nodiscard]] double peak() const { return arithmetic.operations / arithmetic.seconds_at_peak; }
  [[nodiscard]] bool is_drawn() const { return arithmetic.seconds_at_peak > 0; }
};

Point point_of(const RooflineEntry& launch) {
  const timing::Result& time = launch.time;
  return std::ranges::max({Point{&launch, "fp32", time.fp32}, Point{&launch, "fp64", time.fp64},
                           Point{&launch, "tensor", time.tensor}},
                          {}, [](const Point& point) { return point.arithmetic.seconds_at_peak; });
}

// The longest launches, in their order. Those of one kernel that take about as long are one point.
std::vector<Point> points_of(std::span<const RooflineEntry> launches) {
  constexpr double alike = 0.97;
  std::vector<Point> all(launches.size());
  std::ranges::transform(launches, all.begin(), point_of);
  std::ranges::stable_sort(all, std::greater{},
                           [](const Point& point) { return point.launch->time.seconds; });
  std::vector<Point> points;
  for (const Point& point : all) {
    const auto same = std::ranges::find_if(points, [&](const Point& longer) {
      return longer.launch->title == point.launch->title &&
             longer.arithmetic.operations == point.arithmetic.operations &&
             alike * longer.launch->time.seconds <= point.launch->time.seconds;
    });
    if (same != points.end()) {
      ++same->repeats;
    } else if (points.size() < colours.size()) {
      points.push_back(point);
    }
  }
  std::ranges::sort(points, {}, &Point::launch);
  return points;
}

// Logarithmic, in whole decades.
struct Axis {
  int first;
  int last;
  double from;
  double to;

  void include(double value) {
    first = std::min(first, static_cast<int>(std::floor(std::log10(value / 1.2))));
    last = std::max(last, static_cast<int>(std::ceil(std::log10(value * 1.2))));
  }
  [[nodiscard]] double least() const { return std::pow(10.0, first); }
  [[nodiscard]] double operator()(double value) const {
    return from + (to - from) * (std::log10(value) - first) / (last - first);
  }
};

class Chart {
 public:
  Chart(const devices::Profile& device, std::vector<Point> points)
      : dram_rate_(device.dram.bytes_per_second()),
        l2_rate_(device.timing.memory.slices * device.timing.memory.slice_rate * 1e3 *
                 device.clock_khz),
        points_(std::move(points)) {
    peaks_["fp32"] = 2e3 * device.timing.sm.fp32_rate * device.sm_count() * device.clock_khz;
    for (const Point& point : points_) {
      if (!point.is_drawn()) continue;
      peaks_[point.kind] = std::max(peaks_[point.kind], point.peak());
      y_.include(point.rate());
      for (const double bytes : {point.launch->time.dram_bytes, point.launch->time.l2_bytes}) {
        if (bytes > 0) x_.include(point.arithmetic.operations / bytes);
      }
    }
    for (const auto& [kind, peak] : peaks_) highest_ = std::max(highest_, peak);
    y_.include(highest_ * 1.3);
    x_.include(4 * highest_ / dram_rate_);
  }

  std::string draw() && {
    draw_axes();
    draw_slope("DRAM", dram_rate_, "");
    draw_slope("L2", l2_rate_, R"( stroke-dasharray="7 4")");
    for (const auto& [kind, peak] : peaks_) {
      line(x_(std::max(peak / l2_rate_, x_.least())), y_(peak), right, y_(peak), roof_style);
      text(right - 6, y_(peak) - 6, "end", fmt::format("{} {}", kind, with_prefix(peak, "FLOP/s")));
    }
    for (std::size_t index = 0; index < points_.size(); ++index) draw_launch(index);
    return std::move(svg_);
  }

 private:
  static constexpr const char* roof_style = R"(stroke="#222" stroke-width="1.6")";

  void line(double x1, double y1, double x2, double y2, std::string_view style) {
    svg_ += fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" {}/>)", x1, y1, x2,
                        y2, style);
    svg_ += '\n';
  }
  void text(double x, double y, std::string_view anchor, std::string_view words,
            std::string_view style = {}) {
    svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y,
                        anchor, style, words);
    svg_ += '\n';
  }
  void mark(double x, double y, std::string_view colour, bool is_dram) {
    svg_ += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="{}" stroke-width="1.8"/>)", x,
        y, is_dram ? 3.5 : 6, is_dram ? colour : "none", colour);
    svg_ += '\n';
  }

  void draw_axes() {
    constexpr const char* grid = R"(stroke="#ddd")";
    for (int decade = x_.first; decade <= x_.last; ++decade) {
      const double value = std::pow(10.0, decade);
      line(x_(value), top, x_(value), bottom, grid);
      text(x_(value), bottom + 18, "middle", fmt::format("{:g}", value));
    }
    for (int decade = y_.first; decade <= y_.last; ++decade) {
      const double value = std::pow(10.0, decade);
      line(left, y_(value), right, y_(value), grid);
      text(left - 8, y_(value) + 4, "end", with_prefix(value, "FLOP/s"));
    }
    text((left + right) / 2, bottom + 40, "middle", "operations for each byte");
    mark(right - 210, bottom + 36, "#222", true);
    text(right - 200, bottom + 40, "start", "DRAM bytes");
    mark(right - 90, bottom + 36, "#222", false);
    text(right - 78, bottom + 40, "start", "L2 bytes");
  }

  void draw_slope(std::string_view name, double rate, std::string_view dashes) {
    const double first = std::max(x_.least(), y_.least() / rate);
    const double x1 = x_(first);
    const double y1 = y_(first * rate);
    const double x2 = x_(highest_ / rate);
    const double y2 = y_(highest_);
    line(x1, y1, x2, y2, fmt::format("{}{}", roof_style, dashes));
    const double degrees = std::atan2(y2 - y1, x2 - x1) * 180 / M_PI;
    const double x = (x1 + x2) / 2;
    const double y = (y1 + y2) / 2;
    text(x, y - 6, "middle", fmt::format("{} {}", name, with_prefix(rate, "B/s")),
         fmt::format(R"svg(transform="rotate({:.1f} {:.1f} {:.1f})")svg", degrees, x, y));
  }

  void draw_launch(std::size_t index) {
    const Point& point = points_[index];
    const timing::Result& time = point.launch->time;
    const char* const colour = colours[index];
    const std::string ink = fmt::format(R"(fill="{}" font-weight="bold")", colour);
    const std::string number = std::to_string(index + 1);
    const double row = legend_top + legend_row * static_cast<double>(index);
    text(left - 10, row, "end", number, ink);
    text(left, row, "start",
         as_text(point.launch->title) +
             (point.repeats > 1 ? fmt::format(", {} times", point.repeats) : ""),
         ink);
    text(left, row + 15, "start",
         fmt::format("{:.2f} µs, {}; {}", time.seconds * 1e6, time.explanation(),
                     point.is_drawn()
                         ? fmt::format("{} {}", point.kind, with_prefix(point.rate(), "FLOP/s"))
                         : "no floating-point work to draw"));
    if (!point.is_drawn()) return;
    // With no bytes at all, it stands at the edge.
    const auto x_of = [&](double bytes) {
      return bytes > 0 ? x_(point.arithmetic.operations / bytes) : right;
    };
    const double y = y_(point.rate());
    line(x_of(time.l2_bytes), y, x_of(time.dram_bytes), y, fmt::format(R"(stroke="{}")", colour));
    mark(x_of(time.l2_bytes), y, colour, false);
    mark(x_of(time.dram_bytes), y, colour, true);
    text(std::max(x_of(time.l2_bytes), x_of(time.dram_bytes)) + 10, y + 12, "start", number, ink);
  }

  double dram_rate_;
  double l2_rate_;
  std::vector<Point> points_;
  std::map<std::string_view, double> peaks_;
  double highest_ = 0;
  Axis x_{-1, 1, left, right};
  Axis y_{12, 13, bottom, top};
  std::string svg_;
};

}  // namespace

std::string roofline_svg(const devices::Profile& device, std::span<const RooflineEntry> launches) {
  std::vector<Point> points = points_of(launches);
  std::size_t shown = 0;
  for (const Point& point : points) shown += point.repeats;
  std::string title = "Predicted on " + as_text(device.name);
  if (shown < launches.size()) {
    title += fmt::format(": the {} longest of {} launches", shown, launches.size());
  }
  const double height = legend_top + legend_row * static_cast<double>(points.size());
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>)"
      R"(<text x="{2}" y="28" font-size="15">{3}</text>)"
      "\n{4}</svg>\n",
      width, height, left, title, Chart(device, std::move(points)).draw());
}

}  // namespace tilecheck::traces
