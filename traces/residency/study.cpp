#include "traces/residency/study.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace tilecheck::traces {
namespace {

using events::AccessKind;
using memory::count_sectors;
using memory::line_bytes;
using memory::sector_bytes;
using memory::SectorMask;
using memory::TensorMap;

constexpr std::size_t most_inner_samples = 320;
constexpr std::size_t sampled_set_step = 13;

std::uint64_t bytes_of(unsigned sectors) {
  return std::uint64_t{count_sectors(static_cast<SectorMask>(sectors))} * sector_bytes;
}

void add(std::map<TensorId, Activity>& sum, const std::map<TensorId, Activity>& more) {
  for (const auto& [tensor, activity] : more) {
    for (std::size_t part = 0; part < Activity::parts; ++part) {
      sum[tensor].requested[part] += activity.requested[part];
      sum[tensor].from_dram[part] += activity.from_dram[part];
    }
  }
}

}  // namespace

std::uint64_t DistanceBins::end_of(int bin) const {
  return std::llround(static_cast<double>(l2_bytes) * std::exp2((bin - ending_at_l2) / 4.0));
}

std::uint64_t TensorUse::misses_up_to(int bin) const {
  return std::reduce(reuses.begin() + bin + 1, reuses.end(), first_touch + partial_writes);
}

ResidencyStudy::ResidencyStudy(const devices::Profile& device, memory::CacheControl cache_control,
                               memory::Profiler& profiler, Residency& result)
    : profiler_(profiler),
      result_(result),
      l2_(device.l2),
      ns_per_cycle_(1e6 / device.clock_khz),
      is_cold_(cache_control == memory::CacheControl::all) {
  result.device = device.name;
  result.bins = {device.l2.bytes};
  for (int bin = 0; bin < DistanceBins::count - 1; ++bin) bin_ends_[bin] = result.bins.end_of(bin);
  profiler.set_watcher(this);
}

void ResidencyStudy::on_host_event(const stream::HostEvent& event) {
  using Kind = stream::HostEvent::Kind;
  const bool copies = event.kind == Kind::copy_read || event.kind == Kind::copy_write;
  if (is_cold_ || (!copies && event.kind != Kind::upload)) return;
  const std::uint64_t bytes = std::min(event.bytes, 4 * l2_.bytes);
  TensorMap::Range range;
  memory::for_each_line(event.address + event.bytes - bytes, bytes, [&](const auto& piece) {
    const std::uint64_t address = piece.address + piece.bytes.first_byte();
    if (!range.holds(address)) range = profiler_.tensors().find(address);
    LineState& line = state_of(profiler_.hierarchy().addresses().translate(piece.address));
    if (copies) touch(line, range.tensor, 1);
    line.seen = copies ? line.seen | piece.bytes.touched_sectors() : 0;
  });
  blame_evictions(range.tensor);
}

void ResidencyStudy::begin_launch(const stream::LaunchRecord& launch, bool is_wanted) {
  if (is_cold_) {
    pages_.clear();
    stack_ = ReuseStack();
  }
  evicted_.clear();
  is_studied_ = is_wanted && result_.launches.size() < most_launches;
  if (!is_studied_) {
    result_.launches_left_out += is_wanted ? 1 : 0;
    return;
  }
  result_.launches.push_back({.number = launch.number, .kernel = launch.kernel->name});
  uses_.clear();
  take_sample(0, 1);
}

void ResidencyStudy::end_launch(stream::LaunchEnd end, std::optional<double> duration_ns) {
  if (!std::exchange(is_studied_, false)) return;
  const memory::Cycles cycles = std::max(profiler_.now(), 1.0);
  take_sample(cycles, 1);
  if (end != stream::LaunchEnd::complete) {
    for (auto& page : pages_) {
      if (page) std::ranges::for_each(*page, [](LineState& line) { line.launch = 0; });
    }
    return result_.launches.pop_back();
  }
  LaunchResidency& launch = result_.launches.back();
  if (result_.launches.size() > 1) {
    const LaunchResidency& before = result_.launches.end()[-2];
    launch.start_ns = before.start_ns + before.duration_ns;
  }
  launch.duration_ns = duration_ns.value_or(cycles * ns_per_cycle_);
  launch.lines = profiler_.by_line();

  const std::vector<TensorMap::Tensor>& tensors = profiler_.tensors().tensors();
  const auto mention = [&](TensorId id) { result_.tensors[id] = tensors[id]; };
  for (Sample& sample : launch.samples) {
    sample.time = std::min(sample.time / cycles, 1.0);
    for (const auto& present : sample.presence) mention(present.first);
  }
  for (const auto& [id, presence] : launch.samples.front().presence) uses_[id].found = presence;
  for (const auto& [id, presence] : launch.samples.back().presence) uses_[id].left = presence;
  for (const auto& [id, counters] : profiler_.accounts().tensors) {
    if (id >= tensors.size() || counters.dram_reads + counters.dram_writes == 0) continue;
    TensorUse& use = uses_[id];
    use.partial_writes = counters.dram_reads * sector_bytes - use.dram_read();
    use.dram_written = counters.dram_writes * sector_bytes;
  }
  for (auto& [id, use] : uses_) {
    use.tensor = id;
    mention(id);
    for (const auto& evictor : use.read_again_after) mention(evictor.first);
    // What is left of a tensor that the launch does not use is worth a row only if it is much.
    const bool matters = use.distinct_read + use.distinct_written + use.dram_written != 0 ||
                         use.found.resident >= l2_.bytes / 100;
    if (matters && id != TensorMap::profiler) launch.tensors.push_back(std::move(use));
  }
  std::ranges::stable_sort(launch.tensors, std::greater{}, [](const TensorUse& use) {
    return std::pair(use.dram_read() + use.dram_written, use.hits + use.distinct_written);
  });
}

void ResidencyStudy::on_request(const Request& request, const memory::Outcome& outcome) {
  LineState& line = state_of(outcome.line);
  // A line that comes from DRAM again has lost its copy too.
  const bool fetched = outcome.dram_reads != outcome.completing_reads;
  const bool is_atomic =
      request.kind == AccessKind::atomic || request.kind == AccessKind::reduction;
  const bool has_copy = (outcome.far && !is_atomic) || (line.weight == 2 && !fetched);
  const std::uint64_t distance = touch(line, request.tensor, has_copy ? 2 : 1);
  if (is_studied_) {
    TensorUse& use = uses_[request.tensor];
    if (const auto launch = static_cast<std::uint8_t>(result_.launches.size());
        std::exchange(line.launch, launch) != launch) {
      line.read = line.written = 0;
    }
    if (request.kind != AccessKind::store) {
      count_read(use, line, request, outcome, distance);
      line.read |= request.sectors;
    }
    if (request.kind == AccessKind::store || is_atomic) {
      use.distinct_written += bytes_of(request.sectors & ~line.written);
      line.written |= request.sectors;
    }
    add_activity(request, outcome);
  }
  line.seen |= request.sectors;
  blame_evictions(request.tensor);
  if (is_studied_ && ++requests_since_sample_ >= requests_per_sample_) {
    take_sample(profiler_.now(), sampled_set_step);
    if (++inner_samples_ > most_inner_samples) thin_samples();
  }
}

void ResidencyStudy::on_eviction(memory::Line line) { evicted_.push_back(line); }

ResidencyStudy::LineState& ResidencyStudy::state_of(memory::Line line) {
  const auto number = static_cast<std::uint32_t>(line);
  if (number >= memory::AddressMap::physical_lines) return outside_ = {};
  if (number / page_lines >= pages_.size()) pages_.resize(number / page_lines + 1);
  std::unique_ptr<Page>& page = pages_[number / page_lines];
  if (!page) page = std::make_unique<Page>();
  return (*page)[number % page_lines];
}

// Puts the line on top of the stack, and returns its reuse distance.
std::uint64_t ResidencyStudy::touch(LineState& line, TensorId tensor, unsigned weight) {
  if (stack_.is_full()) {
    stack_.halve();
    for (auto& page : pages_) {
      if (!page) continue;
      for (LineState& other : *page) other.layer = ReuseStack::halved(other.layer);
    }
  }
  const bool is_new = line.layer == ReuseStack::none;
  const std::uint64_t depth = is_new ? 0 : stack_.remove(line.layer, line.weight);
  line.layer = stack_.push(weight);
  line.weight = static_cast<std::uint8_t>(weight);
  line.tensor = tensor;
  return depth * line_bytes;
}

void ResidencyStudy::blame_evictions(TensorId evictor) {
  for (const memory::Line victim : evicted_) {
    LineState& line = state_of(victim);
    line.evictor = evictor;
    if (is_studied_) uses_[line.tensor].evicted_by[evictor] += line_bytes;
  }
  evicted_.clear();
}

void ResidencyStudy::count_read(TensorUse& use, const LineState& line, const Request& request,
                                const memory::Outcome& outcome, std::uint64_t distance) const {
  const std::uint64_t asked = std::uint64_t{outcome.to_l2} * sector_bytes;
  const auto fetched =
      static_cast<std::uint64_t>(outcome.dram_reads - outcome.completing_reads) * sector_bytes;
  use.distinct_read += bytes_of(request.sectors & ~line.read & ~line.written);
  use.hits += asked - std::min(asked, fetched);
  const bool never_left = line.evictor == nobody;
  const bool is_new =
      never_left ? (request.sectors & ~line.seen) != 0 : (request.sectors & line.seen) == 0;
  if (is_new) {
    use.first_touch += fetched;
    return;
  }
  if (fetched != 0 && never_left) return;  // it completes a partly written sector
  use.reuses[std::ranges::lower_bound(bin_ends_, distance) - bin_ends_.begin()] +=
      std::max(asked, fetched);
  if (fetched == 0) return;
  (distance > l2_.bytes ? use.capacity : use.conflict) += fetched;
  use.read_again_after[line.evictor] += fetched;
}

void ResidencyStudy::add_activity(const Request& request, const memory::Outcome& outcome) {
  const TensorMap::Tensor& tensor = profiler_.tensors().tensors()[request.tensor];
  const std::uint64_t offset = request.address - std::min(request.address, tensor.base);
  const std::size_t part =
      std::min<std::size_t>(offset / (tensor.bytes / Activity::parts + 1), Activity::parts - 1);
  Activity& activity = activity_[request.tensor];
  activity.requested[part] += std::uint64_t{outcome.to_l2} * sector_bytes;
  activity.from_dram[part] +=
      static_cast<std::uint64_t>(outcome.dram_reads - outcome.completing_reads) * sector_bytes;
}

void ResidencyStudy::take_sample(memory::Cycles time, std::size_t step) {
  Sample& sample = result_.launches.back().samples.emplace_back();
  sample.time = time;
  sample.activity = std::exchange(activity_, {});
  requests_since_sample_ = 0;
  profiler_.hierarchy().l2().for_each_content(
      [&](const memory::L2Cache::Content& content) {
        const TensorId tensor = state_of(content.line).tensor;
        if (tensor == TensorMap::profiler) return;
        Presence& presence = sample.presence[tensor];
        (content.is_copy ? presence.copies : presence.resident) +=
            step * bytes_of(content.valid | content.dirty);
        presence.dirty += step * bytes_of(content.dirty);
      },
      step);
}

// Drops every other sample within the launches, and takes half as many from now on.
void ResidencyStudy::thin_samples() {
  requests_per_sample_ *= 2;
  inner_samples_ = 0;
  for (LaunchResidency& launch : result_.launches) {
    std::vector<Sample> kept;
    for (std::size_t i = 0; i < launch.samples.size(); ++i) {
      if (i % 2 == 1 && i + 1 < launch.samples.size()) {
        add(launch.samples[i + 1].activity, launch.samples[i].activity);
      } else {
        kept.push_back(std::move(launch.samples[i]));
      }
    }
    inner_samples_ += kept.size() - std::min<std::size_t>(kept.size(), 2);
    launch.samples = std::move(kept);
  }
}

}  // namespace tilecheck::traces
