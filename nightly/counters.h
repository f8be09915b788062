// Nsight Compute's measurements, beside the predictions and beside earlier nights.
#pragma once

#include <string>
#include <vector>

#include "nightly/night.h"
#include "nightly/suite.h"

namespace tilecheck::nightly {

// Nsight Compute's CSV, or why there is none.
struct Counters {
  std::string csv;
  std::string not_run;
};

// Adds the measurements, and the checks "model" and "speed". `earlier` is the program on nights
// that can be compared with this one, the oldest first.
void judge_counters(const Program& program, const Counters& measured, const Counters& predicted,
                    const std::vector<const ProgramResult*>& earlier, ProgramResult& result);

// The same launch on another night, or null.
const Measurement* find_measurement(const ProgramResult& program, const Measurement& like);

// In percent, of a measured value that is taken to be no smaller than what noise leaves legible.
double error_percent(const std::string& metric, const Figure& figure);

// "12.3 us", "58.7 MB", "1.20 M sectors"
std::string figure_text(const std::string& metric, double value);

}  // namespace tilecheck::nightly
