#include "nightly/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include "nightly/buffer_difference.h"
#include "sim/check/kernel_names.h"

namespace tilecheck::nightly {
namespace {

LaunchName name_of_launch(const Section& section, std::size_t index) {
  const Launch& launch = section.launches[index];
  LaunchName name{index + 1, section.name, plain_kernel_name(launch.kernel)};
  if (launch.shape.size() == 6) {
    name.grid = {launch.shape.begin(), launch.shape.begin() + 3};
    name.block = {launch.shape.begin() + 3, launch.shape.end()};
  }
  return name;
}

// Of the host or of either device, even just outside an allocation. A time in ns is larger.
bool looks_like_address(std::uint64_t word) { return word >> 40 != 0 && word >> 56 == 0; }

// The padding of a struct holds anything, so only `is_wary` compares those.
std::optional<std::size_t> differing_argument(const Launch& gpu, const Launch& simulated,
                                              bool is_wary) {
  for (std::size_t i = 0; i < std::min(gpu.arguments.size(), simulated.arguments.size()); ++i) {
    const std::string& theirs = gpu.arguments[i];
    const std::string& ours = simulated.arguments[i];
    const bool is_number = ours.size() == 2 || ours.size() == 4 || ours.size() == word_bytes;
    if (theirs.size() != ours.size() || (!is_number && !is_wary)) continue;
    for (std::size_t at = 0; at < ours.size(); at += word_bytes) {
      std::uint64_t their_word = 0;
      std::uint64_t our_word = 0;
      std::memcpy(&their_word, &theirs[at], std::min(word_bytes, ours.size() - at));
      std::memcpy(&our_word, &ours[at], std::min(word_bytes, ours.size() - at));
      if (their_word == our_word) continue;
      if (!looks_like_address(their_word) || !looks_like_address(our_word)) return i;
    }
  }
  return std::nullopt;
}

void leave_out(OutputComparison& result, const LaunchName& first, std::size_t launches,
               const char* why) {
  result.counts.not_compared += launches;
  if (!result.uncompared) result.uncompared = {first, why};
}

// Follows two sections of one name, and knows why their buffers differ where they do.
class SectionPair {
 public:
  SectionPair(OutputComparison& result, std::set<std::string>& seen_kernels, bool used_a_library)
      : result_(result), seen_kernels_(seen_kernels) {
    if (used_a_library) parting_ = "cuBLAS is computed on the host, with other rounding";
  }

  // How many of the GPU's launches it has counted.
  std::size_t compare(const Section& gpu, const Section& simulated) {
    std::size_t index = 0;
    for (; index < std::min(gpu.launches.size(), simulated.launches.size()); ++index) {
      const Launch& theirs = gpu.launches[index];
      const Launch& ours = simulated.launches[index];
      name_ = name_of_launch(gpu, index);
      if (theirs.kernel != ours.kernel || theirs.shape != ours.shape) {
        const std::string text = "the simulator had " + name_of_launch(simulated, index).text();
        note(parting_.empty() ? result_.unrepeated : result_.excused, text);
        break;
      }
      if (!theirs.has_ended || !ours.has_ended) break;
      if (!compare(theirs, ours)) return index + 1;
    }
    return index;
  }

 private:
  struct Cause {
    bool is_excused = false;
    std::string text;
  };

  // False if there is no point in going on.
  bool compare(const Launch& gpu, const Launch& simulated) {
    std::optional<Cause> cause;
    if (const auto argument = differing_argument(gpu, simulated, !parting_.empty())) {
      cause = host_cause(fmt::format("argument {}", *argument + 1));
    }
    std::string difference;
    if (gpu.error != simulated.error) {
      difference = fmt::format("CUDA's status was {} on the GPU, and {} on the simulator",
                               gpu.error, simulated.error);
    }
    bool is_whole = !simulated.wrote_elsewhere;
    bool is_in_a_set = false;
    std::vector<std::string> outputs;
    std::vector<std::string> reordered;
    for (const Buffer& ours : simulated.buffers) {
      const auto theirs = std::ranges::find(gpu.buffers, ours.name, &Buffer::name);
      const bool is_paired = theirs != gpu.buffers.end() && theirs->bytes == ours.bytes &&
                             theirs->is_captured && ours.is_captured;
      if (is_paired) note_start(*theirs, ours);
      if (const auto known = causes_.find(ours.name); known != causes_.end() && ours.was_read) {
        if (!cause || known->second.is_excused) cause = known->second;
      }
      is_whole = is_whole && (is_paired || !ours.was_written);
      const BufferDifference own = is_paired && gpu.error == simulated.error
                                       ? difference_between(gpu, *theirs, simulated, ours)
                                       : BufferDifference{};
      if (difference.empty() || (own.is_in_a_set && !is_in_a_set)) difference = own.text;
      is_in_a_set = is_in_a_set || own.is_in_a_set;
      if (own.is_reordered) reordered.push_back(ours.name);
      if (ours.was_written || own.bytes != 0) outputs.push_back(ours.name);
    }

    // To declare an output unordered is to say that the schedule decides its order, and no more.
    const bool is_bound = is_in_a_set && !simulated.has_finding;
    if (!simulated.excuse.empty() && !is_bound) cause = Cause{true, simulated.excuse};
    if (cause) pass_on(*cause, outputs, !difference.empty());
    if (!reordered.empty()) pass_on({true, "its order is free"}, reordered, true);
    if (is_whole || !difference.empty()) seen_kernels_.insert(gpu.kernel);
    return count(difference, cause, is_whole);
  }

  bool count(const std::string& difference, const std::optional<Cause>& cause, bool is_whole) {
    if (difference.empty()) {
      if (is_whole) {
        ++result_.counts.same;
      } else {
        leave_out(result_, name_, 1,
                  "it writes memory that is not captured; see largest_allocation_mib");
      }
      return true;
    }
    const bool is_excused = cause && cause->is_excused;
    ++(is_excused ? result_.counts.excused : result_.counts.different);
    note(is_excused ? result_.excused
         : cause    ? result_.unrepeated
                    : result_.blamed,
         cause ? fmt::format("{}, but {}", difference, cause->text) : difference);
    return is_excused;
  }

  // Once the targets have parted, the host may compute anything from what it was given.
  [[nodiscard]] Cause host_cause(const std::string& what) const {
    if (parting_.empty()) return {false, fmt::format("the program gave {} another value", what)};
    return {true, fmt::format("{} differed before it, and {}", what, parting_)};
  }

  // A buffer that has come to differ by undefined bytes alone has no cause: the simulator follows
  // those into what they touch.
  void note_start(const Buffer& gpu, const Buffer& simulated) {
    if (started_alike(gpu, simulated)) {
      causes_.erase(gpu.name);
    } else if (gpu.host_changed || simulated.host_changed) {
      causes_.try_emplace(gpu.name, host_cause(gpu.name));
    }
  }

  void pass_on(const Cause& cause, const std::vector<std::string>& buffers, bool has_parted) {
    const std::string source = fmt::format("launch {} ({})", name_.number, name_.kernel);
    for (const std::string& buffer : buffers) {
      causes_[buffer] =
          !cause.is_excused
              ? cause
              : Cause{true, fmt::format("it reads {}, in which {} may differ", buffer, source)};
    }
    if (has_parted && cause.is_excused && parting_.empty()) parting_ = source + " was excused";
  }

  void note(std::optional<Incident>& first, const std::string& text) {
    if (!first) first = {name_, text};
    if (!std::exchange(has_differed_, true)) result_.differences.push_back({name_, text});
  }

  OutputComparison& result_;
  std::set<std::string>& seen_kernels_;
  LaunchName name_;
  bool has_differed_ = false;
  std::map<std::string, Cause> causes_;  // by buffer
  std::string parting_;                  // why the targets first differed; empty until they do
};

void note_gpu_fault(const Section& section, OutputComparison& result) {
  // CUDA's errors from 700 up are those of a kernel that has started.
  constexpr std::uint32_t first_sticky_error = 700;
  for (std::size_t index = 0; index < section.launches.size() && !result.gpu_fault; ++index) {
    const Launch& launch = section.launches[index];
    if (launch.has_ended && launch.error < first_sticky_error) continue;
    result.gpu_fault = {name_of_launch(section, index),
                        launch.has_ended
                            ? fmt::format("it ended with CUDA's error {}", launch.error)
                            : "it never ended"};
  }
}

}  // namespace

std::string plain_kernel_name(const std::string& symbol) {
  return symbol.starts_with("_Z") ? check::function_name(symbol) : symbol;
}

OutputComparison compare_outputs(const std::vector<Section>& gpu,
                                 const std::vector<Section>& simulated, bool used_a_library) {
  std::map<std::string, std::deque<const Section*>> waiting;
  for (const Section& section : simulated) waiting[section.name].push_back(&section);
  OutputComparison result;
  std::set<std::string> seen_kernels;
  for (const Section& section : gpu) {
    note_gpu_fault(section, result);
    std::size_t counted = 0;
    if (std::deque<const Section*>& partners = waiting[section.name]; !partners.empty()) {
      counted = SectionPair(result, seen_kernels, used_a_library).compare(section, *partners[0]);
      partners.pop_front();
    }
    if (counted == section.launches.size()) continue;
    leave_out(result, name_of_launch(section, counted), section.launches.size() - counted,
              "it has no partner on the simulator");
  }
  for (const Section& section : gpu) {
    for (const Launch& launch : section.launches) {
      if (seen_kernels.contains(launch.kernel)) continue;
      result.unseen_kernels.insert(plain_kernel_name(launch.kernel));
    }
  }
  return result;
}

}  // namespace tilecheck::nightly
