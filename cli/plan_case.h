// A matmul as the user describes it to `tilecheck plan`: by options, or by a row of a CSV file.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "traces/plan/plan.h"

namespace tilecheck::cli {

struct PlanCase {
  // A name is an option's, with _ for -. Throws std::invalid_argument.
  void set(std::string_view field, std::string_view value);
  [[nodiscard]] traces::plan::Plan plan(const devices::Profile& device) const;

  std::string name;
  std::string place;  // "FILE:LINE: ", for a row
  traces::plan::Matmul matmul;
  std::string dtype = "bf16";
  std::string out_dtype;  // empty for dtype
  std::optional<traces::plan::Strategy> strategy;
  std::set<std::string, std::less<>> given;
};

// What a row leaves out is as in `defaults`. Throws CsvError.
std::vector<PlanCase> read_plan_cases(const std::string& path, const PlanCase& defaults);

}  // namespace tilecheck::cli
