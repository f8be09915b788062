// Predicted metrics, laid out as Nsight Compute lays out measured ones.
#pragma once

#include <string>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/metrics.h"
#include "traces/prediction.h"

namespace tilecheck::cli {

enum class Page : std::uint8_t { details, raw };
enum class Split : std::uint8_t { none, tensor, line };

struct MetricsTable {
  const devices::Profile& device;
  std::vector<const traces::PredictedLaunch*> launches;
  std::vector<memory::Metric> metrics;
  bool base_units = false;  // otherwise bytes are scaled to Kbyte, Mbyte and so on
  Split split = Split::none;

  [[nodiscard]] std::string text() const;
  // The raw page has a header, a row of units and a row a launch; the details page has a row for
  // each metric of each launch. A split adds a column, and has its shares in place of launches.
  [[nodiscard]] std::string csv(Page page) const;
};

}  // namespace tilecheck::cli
