#include "traces/residency/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace tilecheck::traces {
namespace {

using Ranking = std::vector<std::pair<TensorId, std::uint64_t>>;

double ratio(std::uint64_t part, std::uint64_t whole) {
  return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

Ranking ranked(const std::map<TensorId, std::uint64_t>& amounts) {
  Ranking ranking(amounts.begin(), amounts.end());
  std::ranges::stable_sort(ranking, std::greater{}, &Ranking::value_type::second);
  return ranking;
}

// The median of the longest reuse distances, as many as there were misses.
std::uint64_t distance_of_misses(const DistanceBins& bins, const TensorUse& use) {
  std::uint64_t longer = 0;
  int bin = DistanceBins::count - 1;
  while (bin != 0 && 2 * (longer += use.reuses[bin]) < use.capacity + use.conflict) --bin;
  return std::midpoint(bins.end_of(bin - 1), bins.end_of(bin));
}

std::string why_read_again(const Residency& residency, const TensorUse& use) {
  const Ranking evictors = ranked(use.read_again_after);
  const TensorId first = evictors.front().first;
  std::string who =
      first == use.tensor ? "it evicts itself" : residency.name_of(first) + " evicts it";
  if (ratio(evictors.front().second, use.capacity + use.conflict) < 2.0 / 3) {
    const auto name = [&](TensorId id) {
      return id == use.tensor ? "its own lines" : residency.name_of(id);
    };
    who = fmt::format("{} and {} evict it", name(first), name(evictors.at(1).first));
  }
  return fmt::format("{} between uses, which lie about {} apart in an L2 of {}", who,
                     in_binary_units(distance_of_misses(residency.bins, use)),
                     in_binary_units(residency.bins.l2_bytes));
}

std::string about_reads(const Residency& residency, const TensorUse& use) {
  const std::uint64_t again = use.capacity + use.conflict;
  const double times = ratio(use.first_touch + again, use.distinct_read);
  if (times < 0.05) return "is read from L2, where earlier work left it";
  if (times < 0.95) {
    return fmt::format("is {:.0f}% in L2 from earlier work, and the rest is read from DRAM{}",
                       100 * (1 - times),
                       again > use.first_touch ? ": " + why_read_again(residency, use) : "");
  }
  if (ratio(again, use.distinct_read) >= 0.1) {
    return fmt::format("is read {} from DRAM: {}",
                       times < 1.05 ? "once" : fmt::format("{:.1f} times", times),
                       why_read_again(residency, use));
  }
  if (times >= 1.2) {
    return fmt::format(
        "costs {:.1f} times its bytes in DRAM reads: it is read in pieces smaller "
        "than DRAM's fetch",
        times);
  }
  const double reuses = ratio(use.hits, use.distinct_read);
  if (reuses < 0.5) return "is read once from DRAM";
  return fmt::format("is read once from DRAM, and {:.1f} more times from L2", reuses);
}

std::string about_writes(const TensorUse& use) {
  const double times = ratio(use.dram_written, use.distinct_written);
  std::string text = "is written, and stays dirty in L2";
  if (times >= 1.15) {
    text = fmt::format(
        "is written {:.1f} times to DRAM, since its lines are written back between "
        "writes",
        times);
  } else if (times >= 0.02) {
    text = fmt::format("is written: {} reach DRAM and {} stay dirty in L2",
                       in_binary_units(use.dram_written), in_binary_units(use.left.dirty));
  }
  if (ratio(use.partial_writes, use.distinct_written) >= 0.05) {
    text += fmt::format(", and its partly written sectors cost {} of DRAM reads",
                        in_binary_units(use.partial_writes));
  }
  return text;
}

}  // namespace

std::string in_binary_units(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  while (amount >= 1024) {
    amount /= 1024;
    ++prefix;
  }
  std::string digits = fmt::format("{:.{}f}", amount, amount < 100 ? 1 : 0);
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);
  return fmt::format("{} {}iB", digits, *prefix);
}

std::string sentence_for(const Residency& residency, const TensorUse& use) {
  std::string text = residency.name_of(use.tensor) + ' ';
  if (use.distinct_read != 0) text += about_reads(residency, use);
  if (use.distinct_read != 0 && use.distinct_written != 0) text += "; it ";
  if (use.distinct_written != 0) text += about_writes(use);
  if (use.distinct_read + use.distinct_written == 0) {
    text += fmt::format("is not used here: of its {} in L2, {} stay",
                        in_binary_units(use.found.resident), in_binary_units(use.left.resident));
  } else if (use.distinct_read == 0 && use.capacity + use.conflict > use.distinct_written / 10) {
    text +=
        fmt::format("; {} are read back from DRAM", in_binary_units(use.capacity + use.conflict));
  }
  return text + '.';
}

std::string evictors_of(const Residency& residency, const TensorUse& use) {
  constexpr std::size_t most = 3;
  const Ranking evictors = ranked(use.evicted_by);
  std::string text;
  for (const auto& [id, bytes] : std::span(evictors).first(std::min(most, evictors.size()))) {
    text +=
        fmt::format("{}{} ({})", text.empty() ? "" : ", ",
                    id == use.tensor ? "itself" : residency.name_of(id), in_binary_units(bytes));
  }
  return text;
}

std::string residency_table(const Residency& residency) {
  constexpr std::array headings{"L2 hits", "First touch", "Capacity", "Conflict", "Partial",
                                "Written", "Found",       "Left",     "Dirty"};
  std::string text;
  for (const LaunchResidency& launch : residency.launches) {
    text += fmt::format("\nResidency in launch {}, {}\n", launch.number, launch.kernel);
    std::size_t width = std::string_view("Tensor").size();
    for (const TensorUse& use : launch.tensors) {
      text += fmt::format("  {}\n", sentence_for(residency, use));
      width = std::max(width, residency.name_of(use.tensor).size());
    }
    text +=
        fmt::format("\n  {:{}} {:>11}  Evicted by\n", "Tensor", width, fmt::join(headings, " "));
    for (const TensorUse& use : launch.tensors) {
      text += fmt::format("  {:{}}", residency.name_of(use.tensor), width);
      for (const std::uint64_t bytes :
           {use.hits, use.first_touch, use.capacity, use.conflict, use.partial_writes,
            use.dram_written, use.found.resident, use.left.resident, use.left.dirty}) {
        text += fmt::format(" {:>11}", in_binary_units(bytes));
      }
      text += fmt::format("  {}\n", use.evicted_by.empty() ? "-" : evictors_of(residency, use));
    }
  }
  if (residency.launches_left_out != 0) {
    text += fmt::format(
        "\nResidency leaves out the last {} launches; choose launches with "
        "--kernel-name, --launch-skip and --launch-count.\n",
        residency.launches_left_out);
  }
  return text;
}

}  // namespace tilecheck::traces
