// Launches and their metrics, from Nsight Compute's CSV or from a prediction.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/compare/numbers.h"

namespace tilecheck::traces {

struct Quantity {
  Reading reading;  // in the base unit
  std::string unit;
  // Why it has no value, with file and line. That matters only if the metric is compared.
  std::string problem{};
};

struct MeasuredLaunch {
  std::string kernel;                // demangled
  std::vector<std::uint64_t> shape;  // the grid and the block, if they are known
  std::map<std::string, Quantity> metrics{};
};

// From the raw or the details page. Without `mark`, the file's numbers must show which it is.
// Throws CsvError.
std::vector<MeasuredLaunch> read_nsight_csv(std::string_view text, const std::string& file,
                                            std::optional<DecimalMark> mark = std::nullopt);

}  // namespace tilecheck::traces
