#include "sim/timing/gpu.h"

#include <deque>
#include <stdexcept>
#include <utility>

#include "sim/memory/placement.h"
#include "sim/timing/chip.h"
#include "sim/timing/sm.h"

namespace tilecheck::timing {

class Gpu::State {
 public:
  explicit State(devices::Profile profile) : device(std::move(profile)), chip_(device.sm_count()) {}

  void begin_launch(const stream::LaunchRecord& record, memory::Hierarchy& caches) {
    const events::LaunchShape& shape = record.shape;
    const auto cluster_blocks = static_cast<std::uint32_t>(shape.cluster.count());
    memory::Placement placement(device, std::max(shape.blocks_per_sm, 1U), cluster_blocks,
                                shape.grid.count());
    const std::size_t places =
        std::min<std::uint64_t>(placement.places(), shape.grid.count() / cluster_blocks);
    launch_ = {.record = record,
               .caches = &caches,
               .stretches = costs_of(record.kernel->code, device.timing),
               .resident_warps = placement.places() * cluster_blocks * record.warps_per_block(),
               .start = std::max(end_, chip_.now()) / pause * pause + 2 * pause};
    end_ = launch_.start;
    dispatcher_ = {};
    broken_waits_ = 0;
    caches.begin_launch(record);
    chip_.begin_launch(launch_, device);

    blocks_.resize(places * cluster_blocks);
    clusters_.resize(places);
    free_.clear();
    for (std::uint32_t slot = 0; Cluster& cluster : clusters_) {
      const memory::Placement::Place place = placement.take();
      cluster = {.blocks = std::span(blocks_).subspan(slot, cluster_blocks)};
      free_.push_back(&cluster);
      for (std::uint32_t rank = 0; Block& block : cluster.blocks) {
        block.cluster = &cluster;
        block.slot = slot++;
        chip_.sm(placement.sm_of(place, rank++)).add_place(block);
      }
    }
    next_rank_ = 0;
  }

  void add_block(stream::BlockStream& stream) {
    while (free_.empty()) run();
    Cluster& cluster = *free_.front();
    cluster.blocks[next_rank_].start(stream, launch_, device.timing);
    if (++next_rank_ != cluster.blocks.size()) return;
    next_rank_ = 0;
    free_.pop_front();

    const auto& costs = device.timing.launch;
    const std::uint32_t warps = launch_.record.warps_per_block();
    const auto blocks = static_cast<std::uint32_t>(cluster.blocks.size());
    const Ticks vacant =
        cluster.end != 0 ? cluster.end + ticks_of(costs.block_cycles) : launch_.start;
    const Ticks start = dispatcher_.serve(vacant, blocks * ticks_of(costs.dispatch_cycles)) +
                        warps * ticks_of(costs.warp_cycles);
    cluster.unfinished = blocks * warps;
    for (Block& block : cluster.blocks) block.sm->start(block, start);
  }

  Result end_launch() {
    while (free_.size() != clusters_.size()) run();
    end_ = std::max(end_, launch_.last_reply);
    const double hertz = 1000.0 * device.clock_khz;
    const double overhead = device.timing.launch.cycles;
    const double cycles = static_cast<double>(end_ - launch_.start) / ticks_per_cycle + overhead;
    Result result;
    result.seconds = cycles / hertz;
    result.overhead_seconds = overhead / hertz;
    result.sms = device.sm_count();
    chip_.count_work(result);
    result.utilisation[static_cast<std::size_t>(Resource::dispatch)] =
        static_cast<double>(dispatcher_.busy);
    for (double& share : result.utilisation) share /= std::max(cycles, 1.0) * ticks_per_cycle;
    count_arithmetic(launch_.record.kernel->code, launch_.stretches, device.timing,
                     hertz * result.sms, result);
    // The GPU lowers its clock to stay within its power.
    const double tensor_load =
        std::min(result.tensor.seconds_at_peak / result.seconds / full_load, 1.0);
    result.seconds *= 1 + device.timing.sm.tensor_slowdown * tensor_load;
    result.broken_waits = broken_waits_;
    return result;
  }

  devices::Profile device;

 private:
  static constexpr double full_load = 0.6;  // of the tensor cores' peak
  // Between launches, so that none inherits a queue, or a part of a quantum.
  static constexpr Ticks pause = 65536 * ticks_per_cycle;

  void run() {
    std::vector<Cluster*> finished = chip_.run();
    if (finished.empty()) return break_waits();
    std::ranges::stable_sort(finished, {}, &Cluster::end);
    free_.insert(free_.end(), finished.begin(), finished.end());
    end_ = std::max(end_, finished.back()->end);
  }

  // They need a block for which this device has no room, or one that a trap cut short.
  void break_waits() {
    const std::uint64_t broken_before = broken_waits_;
    const auto release = [&](Warp& warp) {
      warp.block->sm->resume(warp, chip_.now());
      ++broken_waits_;
    };
    for (Flag& flag : launch_.flags) {
      for (const Flag::Waiter& waiter : std::exchange(flag.waiters, {})) release(*waiter.warp);
    }
    for (Block& block : blocks_) {
      for (Meeting& meeting : block.meetings) {
        for (; meeting.waiters != nullptr; meeting.waiters = meeting.waiters->next_waiter) {
          release(*meeting.waiters);
        }
      }
    }
    if (broken_waits_ == broken_before) throw std::logic_error("the timed replay has lost a warp");
  }

  Chip chip_;
  Launch launch_;
  std::vector<Block> blocks_;  // by place and rank
  std::vector<Cluster> clusters_;
  std::deque<Cluster*> free_;  // the longest vacant first
  std::uint32_t next_rank_ = 0;
  Server dispatcher_;
  Ticks end_ = 0;
  std::uint64_t broken_waits_ = 0;
};

Gpu::Gpu(devices::Profile device) : state_(std::make_unique<State>(std::move(device))) {}

Gpu::~Gpu() = default;

void Gpu::set_timing(const devices::Timing& timing) { state_->device.timing = timing; }

void Gpu::begin_launch(const stream::LaunchRecord& launch, memory::Hierarchy& caches) {
  state_->begin_launch(launch, caches);
}

void Gpu::add_block(stream::BlockStream& stream) { state_->add_block(stream); }

Result Gpu::end_launch() { return state_->end_launch(); }

}  // namespace tilecheck::timing
