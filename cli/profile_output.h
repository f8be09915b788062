// What `profile` and `replay` share: the flags that choose predictions, and the printing of them.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "cli/files.h"
#include "cli/kernel_filter.h"
#include "cli/metrics_table.h"
#include "cli/options.h"
#include "traces/prediction.h"

namespace tilecheck::cli {

// It must stay in place from add_options() until the prediction has ended.
class ProfileOutput {
 public:
  explicit ProfileOutput(std::string default_log = "stderr") : log_{std::move(default_log), {}} {}

  void add_options(Options& options);

  // True if --query-metrics asked for the list of metrics, which it has then printed.
  [[nodiscard]] bool answer_query() const;
  [[nodiscard]] traces::Prediction::Options prediction_options() const;
  // Call it before the prediction, so that a wrong path costs no time.
  void open(const std::function<OutputFile(const std::string&)>& open_file);
  void write(const devices::Profile& device, const traces::Prediction& prediction);

  // For a command that lays the metrics out by itself.
  [[nodiscard]] bool wants_more_than_metrics() const {
    return split_ != Split::none || prediction_options().studies_residency ||
           !roofline_.path.empty();
  }
  void write_other(const std::string& text, const std::string& csv) {
    log_.file->write(csv_ ? csv : text);
  }

  // Of the launches that ran to their end.
  [[nodiscard]] MetricsTable table(const devices::Profile& device,
                                   const traces::Prediction& prediction) const;

 private:
  struct Destination {
    std::string path;
    std::optional<OutputFile> file;
  };

  [[nodiscard]] std::vector<memory::Metric> chosen_metrics() const;
  void write_residency(const traces::Prediction& prediction);

  std::vector<memory::Metric> metrics_;
  memory::CacheControl cache_control_ = memory::CacheControl::all;
  KernelFilter kernels_;
  std::uint64_t launch_skip_ = 0;
  std::uint64_t launch_count_ = std::numeric_limits<std::uint64_t>::max();
  Split split_ = Split::none;
  bool csv_ = false;
  Page page_ = Page::details;
  bool base_units_ = false;
  bool query_metrics_ = false;
  bool residency_ = false;
  Destination log_;
  Destination roofline_;
  Destination residency_json_;
  Destination timeline_;
  Destination html_;
};

}  // namespace tilecheck::cli
