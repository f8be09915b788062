// Changes a profile's values until the models agree with the probes' measurements.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "calibration/measurements.h"
#include "calibration/profile_text.h"
#include "calibration/recorded_probes.h"
#include "sim/timing/gpu.h"

namespace tilecheck::calibration {

// Each value is fitted on the probes that name its key, in the order of the profile. Values depend
// on each other, so it takes a few rounds to settle.
class Fit {
 public:
  // `measurements` must have one probe for each of `recorded`. All three must outlast it.
  Fit(ProfileText& profile, const Measurements& measurements, const RecordedProbes& recorded);

  using Listener = std::function<void(const std::string& key, double before, double after)>;
  void run_round(const Listener& on_change);

  timing::Result predict_time(std::size_t probe);

 private:
  using Probes = std::vector<std::size_t>;

  [[nodiscard]] Probes probes_of(std::string_view key) const;
  void fit_policy(const std::string& key);
  [[nodiscard]] double traffic_error(const Probes& probes) const;
  void fit_timing(const devices::TimingParameter& parameter);
  std::vector<double> time_errors(const Probes& probes);

  ProfileText& profile_;
  const Measurements& measurements_;
  const RecordedProbes& recorded_;
  devices::Profile device_;  // as `profile_` has it, or with the value that is being tried
  timing::Gpu gpu_;
};

}  // namespace tilecheck::calibration
