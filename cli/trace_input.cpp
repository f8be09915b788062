#include "cli/trace_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "cli/files.h"
#include "cli/text.h"
#include "traces/replay/refit.h"

namespace tilecheck::cli {
namespace {

std::uint64_t parse_size(const std::string& text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1},     {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
      {"KB", 1e3}, {"MB", 1e6},     {"GB", 1e9}};
  double number = 0;
  const std::string_view unit = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const auto* const found = std::ranges::find(units, unit, [](auto& row) { return row.first; });
  if (found == std::end(units) || !(number > 0 && number < 1e10)) {
    throw std::invalid_argument(fmt::format("'{}' is not a size, such as 32MiB or 40MB", text));
  }
  return std::llround(number * found->second);
}

}  // namespace

void Variation::set(const std::string& key, const std::string& value) {
  if (key == "device") {
    device = value;
  } else if (key == "sm-count") {
    const char* const end = value.data() + value.size();
    if (std::from_chars(value.data(), end, sm_count.emplace()).ptr != end || sm_count == 0) {
      throw std::invalid_argument(fmt::format("'{}' is not a number of SMs", value));
    }
  } else if (key == "l2-size" || key == "l2.bytes") {
    // The part that may persist keeps the share that an H100 gives it, unless it is set too.
    const std::uint64_t bytes = parse_size(value);
    overrides["l2.bytes"] = std::to_string(bytes);
    overrides.emplace("l2.max_persisting_bytes", std::to_string(bytes / 8 * 5));
  } else if (key == "l2-policy") {
    if (value != "device" && value != "lru" && value != "random") {
      throw std::invalid_argument(fmt::format("'{}' is not one of device, lru, random", value));
    }
    if (value == "device") overrides.erase("l2.victim_ways");
    if (value != "device") overrides["l2.victim_ways"] = value == "lru" ? "1" : "16";
  } else if (key == "block-order") {
    order = traces::BlockOrder::parse(value);
  } else {
    overrides[key] = value;
  }
}

traces::RecordedDevice describe_device(const std::string& device, std::uint32_t sm_count) {
  const std::vector<std::string_view> built_in = devices::built_in_profiles();
  if (std::ranges::find(built_in, device) != built_in.end()) return {device, "", sm_count};
  return {"", devices::read_profile_text(device), sm_count};
}

TraceInput::TraceInput(const std::string& path, bool partial)
    : file_(open_input(path)), reader_(file_, path), partial_(partial) {
  if (!partial && reader_.can_rewind()) reader_.verify();
}

devices::Profile TraceInput::device(const Variation& variation) const {
  if (!variation.device.empty()) {
    return devices::parse_profile(devices::read_profile_text(variation.device), variation.device,
                                  variation.sm_count.value_or(0), variation.overrides);
  }
  // The name is the trace's word, so it is never taken for a path.
  const traces::RecordedDevice& recorded = reader_.device();
  const std::vector<std::string_view> built_in = devices::built_in_profiles();
  const bool is_built_in = std::ranges::find(built_in, recorded.name) != built_in.end();
  if (!is_built_in && recorded.toml.empty()) {
    throw std::runtime_error(
        printable("the trace is for a device that this tilecheck lacks: " + recorded.name));
  }
  return devices::parse_profile(
      is_built_in ? devices::read_profile_text(recorded.name) : recorded.toml, "the trace's device",
      variation.sm_count.value_or(recorded.sm_count), variation.overrides);
}

void TraceInput::replay(const Variation& variation, const devices::Profile& device,
                        stream::TraceSink& sink) {
  const devices::Profile recorded = this->device({});
  const bool reorders = variation.order.kind != traces::BlockOrder::Kind::recorded;
  traces::Refit refit(recorded, device, reorders, sink);
  std::optional<traces::Reorder> reorder;
  if (reorders) reorder.emplace(variation.order, TemporaryFolder().path() / "blocks", refit);
  try {
    reader_.replay(reorder ? static_cast<stream::TraceSink&>(*reorder) : refit);
  } catch (const traces::DamagedTrace& damage) {
    if (!partial_) throw;
    if (std::exchange(has_warned_, true)) return;
    fmt::print(stderr, "tilecheck: {}; only the whole launches before it are replayed\n",
               damage.what());
  } catch (const traces::Unreplayable& refusal) {
    throw std::runtime_error(
        printable(fmt::format("launch {} ({}) {}", refusal.launch.number,
                              function_name(refusal.launch.kernel->name), refusal.what())));
  }
}

}  // namespace tilecheck::cli
