#include "traces/residency/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "traces/residency/wording.h"

namespace tilecheck::traces {
namespace {

// Okabe and Ito's, which people with colour blindness can tell apart.
constexpr std::array<std::string_view, 7> colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                  "#56b4e9", "#d55e00", "#b8a900"};
constexpr std::string_view grey = "#8c8c8c";
constexpr double left = 120;
constexpr double right = 980;

double real(std::uint64_t amount) { return static_cast<double>(amount); }

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escaped(text));
}

std::string rule(double x1, double y1, double x2, double y2, std::string_view style = "grid") {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2,
                     y2);
}

std::string svg(double width, double height, std::string_view title, std::string_view body) {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width,
                     height, title, body);
}

// At most `letters` of it, cut between characters.
std::string shortened(const std::string& text, std::size_t letters) {
  if (text.size() <= letters) return text;
  std::size_t end = letters - 1;
  while (end != 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

class TimeAxis {
 public:
  explicit TimeAxis(const Residency& residency)
      : residency_(residency),
        ns_(std::max(1.0,
                     residency.launches.back().start_ns + residency.launches.back().duration_ns)) {}

  [[nodiscard]] double x_of(const LaunchResidency& launch, double fraction) const {
    return left + (right - left) * (launch.start_ns + fraction * launch.duration_ns) / ns_;
  }

  // Launches are named above `top`, and times below `bottom`.
  [[nodiscard]] std::string draw(double top, double bottom) const {
    constexpr double letter_width = 7;
    std::string text;
    for (const LaunchResidency& launch : residency_.launches) {
      const double x = x_of(launch, 0);
      const auto letters = static_cast<std::size_t>((x_of(launch, 1) - x) / letter_width);
      text += rule(x, top - 14, x, bottom, "edge");
      if (letters < 3) continue;
      text += label(x + 3, top - 5, "start",
                    shortened(fmt::format("{} {}", launch.number, launch.kernel), letters));
    }
    const double decade = std::pow(10, std::floor(std::log10(ns_ / 4)));
    const double step = decade * (ns_ / decade > 20 ? 5 : ns_ / decade > 8 ? 2 : 1);
    for (int tick = 0; tick * step <= ns_; ++tick) {
      const double x = left + (right - left) * tick * step / ns_;
      text += rule(x, bottom, x, bottom + 4, "edge") +
              label(x, bottom + 17, "middle", fmt::format("{:g} µs", tick * step / 1000));
    }
    return text;
  }

 private:
  const Residency& residency_;
  double ns_;
};

struct Layer {
  const char* name;
  double opacity;
  std::uint64_t (*amount)(const Presence&);
};
constexpr std::array<Layer, 3> layers{{
    {"dirty", 1, [](const Presence& presence) { return presence.dirty; }},
    {"clean", 0.65, [](const Presence& presence) { return presence.resident - presence.dirty; }},
    {"copies", 0.3, [](const Presence& presence) { return presence.copies; }},
}};

// Rectangles of one colour make one path, to keep the page small.
std::string tensor_strip(const Residency& residency, TensorId tensor, double top, double row) {
  constexpr std::array shades{"#2c7bb6", "#abd9e9", "#fdae61", "#d7191c"};
  constexpr std::array shade_ends{0.02, 0.1, 0.5};
  const TimeAxis axis(residency);
  std::array<std::string, shades.size()> paths;
  for (const LaunchResidency& launch : residency.launches) {
    for (std::size_t i = 1; i < launch.samples.size(); ++i) {
      const auto found = launch.samples[i].activity.find(tensor);
      if (found == launch.samples[i].activity.end()) continue;
      const auto shade_of = [&activity = found->second, &shade_ends](std::size_t part) -> long {
        if (part == Activity::parts || activity.requested[part] == 0) return -1;
        const double missed = real(activity.from_dram[part]) / real(activity.requested[part]);
        return std::ranges::lower_bound(shade_ends, missed) - shade_ends.begin();
      };
      const double x = axis.x_of(launch, launch.samples[i - 1].time);
      const double width = std::max(0.5, axis.x_of(launch, launch.samples[i].time) - x);
      for (std::size_t first = 0, end = 1; first < Activity::parts; first = end++) {
        const long shade = shade_of(first);
        if (shade < 0) continue;
        while (shade_of(end) == shade) ++end;
        paths[shade] += fmt::format("M{0:.1f} {1}h{2:.1f}v{3}h-{2:.1f}z", x,
                                    top + row * real(first), width + 0.1, row * real(end - first));
      }
    }
  }
  std::string text;
  for (std::size_t i = 0; i < shades.size(); ++i) {
    if (!paths[i].empty()) text += fmt::format(R"(<path fill="{}" d="{}"/>)", shades[i], paths[i]);
  }
  return text;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += std::string_view("&<>\"'").find(c) != std::string_view::npos
                ? fmt::format("&#{};", static_cast<int>(c))
                : std::string(1, c);
  }
  return safe;
}

Palette::Palette(const Residency& residency) {
  std::map<TensorId, std::uint64_t> room;
  for (const LaunchResidency& launch : residency.launches) {
    for (const TensorUse& use : launch.tensors) room[use.tensor] += use.left.resident;
    for (const Sample& sample : launch.samples) {
      for (const auto& [id, presence] : sample.presence) room[id] += presence.resident;
    }
  }
  for (const auto& entry : room) tensors_.push_back(entry.first);
  std::ranges::stable_sort(tensors_, std::greater{}, [&](TensorId id) { return room[id]; });
  tensors_.resize(std::min(tensors_.size(), colours.size()));
  std::ranges::sort(tensors_);
}

std::string_view Palette::colour_of(TensorId tensor) const {
  const auto found = std::ranges::find(tensors_, tensor);
  return found != tensors_.end() ? colours[found - tensors_.begin()] : grey;
}

std::string residency_chart(const Residency& residency, const Palette& palette) {
  constexpr double top = 24;
  constexpr double bottom = 284;
  const TimeAxis axis(residency);
  std::vector<std::pair<double, const Sample*>> samples;
  std::uint64_t fullest = 0;
  for (const LaunchResidency& launch : residency.launches) {
    for (const Sample& sample : launch.samples) {
      samples.emplace_back(axis.x_of(launch, sample.time), &sample);
      std::uint64_t held = 0;
      for (const auto& [id, presence] : sample.presence)
        held += presence.resident + presence.copies;
      fullest = std::max(fullest, held);
    }
  }
  // A small program would be a hairline under all of L2.
  const std::uint64_t scale = fullest * 4 > residency.bins.l2_bytes
                                  ? residency.bins.l2_bytes
                                  : std::bit_ceil(fullest / 5 + 1) * 5;
  std::string body;
  for (int fifth = 0; fifth <= 5; ++fifth) {
    const double y = bottom - (bottom - top) * fifth / 5;
    body +=
        rule(left, y, right, y) + label(left - 6, y + 4, "end", in_binary_units(scale * fifth / 5));
  }
  std::vector<double> floor(samples.size(), bottom);
  for (std::size_t band = 0; band <= palette.tensors().size(); ++band) {
    const bool is_rest = band == palette.tensors().size();
    const std::string_view colour = is_rest ? grey : colours[band];
    for (const Layer& layer : layers) {
      std::string outline;
      for (std::size_t i = samples.size(); i-- != 0;) {
        outline += fmt::format("{:.1f},{:.1f} ", samples[i].first, floor[i]);
      }
      std::uint64_t most = 0;
      for (std::size_t i = 0; i < samples.size(); ++i) {
        std::uint64_t bytes = 0;
        for (const auto& [id, presence] : samples[i].second->presence) {
          if (palette.colour_of(id) == colour) bytes += layer.amount(presence);
        }
        most = std::max(most, bytes);
        floor[i] = std::max(top, floor[i] - (bottom - top) * real(bytes) / real(scale));
        outline += fmt::format("{:.1f},{:.1f} ", samples[i].first, floor[i]);
      }
      if (most == 0) continue;
      body += fmt::format(
          R"(<polygon fill="{}" opacity="{}" points="{}"><title>{}, {}: up to {}</title></polygon>)",
          colour, layer.opacity, outline,
          is_rest ? "others" : escaped(residency.name_of(palette.tensors()[band])), layer.name,
          in_binary_units(most));
    }
  }
  return svg(1010, bottom + 24, "Bytes in L2 over time", body + axis.draw(top, bottom));
}

std::string address_map(const Residency& residency, const Palette& palette) {
  constexpr double top = 24;
  constexpr double row = 2;
  constexpr double height = row * Activity::parts;
  std::string body;
  double y = top;
  for (const TensorId tensor : palette.tensors()) {
    const std::string strip = tensor_strip(residency, tensor, y, row);
    if (strip.empty()) continue;
    body += fmt::format(R"(<rect class="strip" x="{}" y="{}" width="{}" height="{}"/>)", left, y,
                        right - left, height);
    body += label(left - 6, y + height / 2, "end", shortened(residency.name_of(tensor), 16));
    body += label(left - 6, y + height / 2 + 15, "end",
                  in_binary_units(residency.tensors.at(tensor).bytes));
    body += strip;
    y += height + 8;
  }
  return svg(1010, y + 16, "Addresses over time", body + TimeAxis(residency).draw(top, y - 8));
}

std::string miss_curve(const DistanceBins& bins, const TensorUse& use, std::string_view colour) {
  constexpr int first_bin = 12;
  constexpr int last_bin = 44;
  constexpr double x0 = 66;
  constexpr double bin_width = 11;
  constexpr double top = 18;
  constexpr double bottom = 118;
  const auto x_of = [&](int bin) { return x0 + bin_width * (bin - first_bin); };
  const std::uint64_t most = std::max<std::uint64_t>(use.misses_up_to(first_bin), 1);
  const auto y_of = [&](std::uint64_t bytes) {
    return bottom - (bottom - top) * real(bytes) / real(most);
  };
  std::string body = rule(x0, bottom, x_of(last_bin), bottom) + rule(x0, top, x_of(last_bin), top) +
                     label(x0 - 5, top + 4, "end", in_binary_units(most)) +
                     label(x0 - 5, bottom + 4, "end", "0");
  std::string curve;
  for (int bin = first_bin; bin <= last_bin; ++bin) {
    curve += fmt::format("{:.1f},{:.1f} ", x_of(bin), y_of(use.misses_up_to(bin)));
    if (bin % 8 == 0)
      body += label(x_of(bin), bottom + 16, "middle", in_binary_units(bins.end_of(bin)));
    if (bin == first_bin || use.reuses[bin] == 0) continue;
    body += fmt::format(R"(<path fill="{}" opacity="0.35" d="M{:.1f} {}V{:.1f}h10V{}z">)"
                        "<title>{} reused within {}</title></path>",
                        colour, x_of(bin - 1), bottom, y_of(use.reuses[bin]), bottom,
                        in_binary_units(use.reuses[bin]), in_binary_units(bins.end_of(bin)));
  }
  const double here = x_of(DistanceBins::ending_at_l2);
  body += rule(here, top - 3, here, bottom, "edge") + label(here, top - 6, "middle", "this L2") +
          fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="2" points="{}"/>)", colour,
                      curve);
  return svg(430, bottom + 22, "DRAM reads against the size of L2", body);
}

}  // namespace tilecheck::traces
