#include "sim/exec/schedule/grid.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "sim/exec/decode/program.h"
#include "sim/exec/hangs/hang_watch.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/interrupt.h"
#include "sim/exec/schedule/last_blocks.h"

namespace tilecheck::exec {
namespace {

// One of the places that occupancy gives to clusters.
struct alignas(64) Place {
  std::uint64_t ordinal = 0;
  bool started = false;
  std::unique_ptr<Cluster> cluster;  // only while it is partly run
  ClusterOutput output;
  std::vector<events::BlockObserver*> observers;
};

// Each worker keeps the clusters that it has finished with, which are warm in its cache.
struct alignas(64) Spares {
  std::vector<std::unique_ptr<Cluster>> clusters;
};

class Grid {
 public:
  Grid(const Launch& launch, WorkerPool& workers, events::LaunchObserver* observer)
      : launch_(launch),
        workers_(workers),
        observer_(observer),
        cluster_size_(static_cast<std::uint32_t>(launch.shape().cluster.count())),
        cluster_count_(launch.shape().cluster_grid().count()),
        next_cluster_(clusters_left_out(launch.shape())),
        places_(capacity()),
        spares_(workers.size()),
        random_(launch.config.seed),
        watch_(launch) {
    for (Place& place : places_) {
      admit_next_cluster(place);
      occupied_.push_back(&place);
    }
  }

  LaunchResult run() && {
    const WorkerPool::Body run_places = [this](std::size_t first, std::size_t end,
                                               unsigned worker) {
      for (std::size_t i = first; i < end; ++i) run_round(*occupied_[i], spares_[worker]);
    };
    while (!occupied_.empty() && !result_.trap) {
      if (launch_.config.seed != 0) random_.shuffle(std::span(occupied_));
      if (launch_.config.one_host_thread) {
        run_places(0, occupied_.size(), 0);
      } else {
        workers_.for_ranges(occupied_.size(), run_places);
      }
      close_round();
      if (!result_.trap && watch_.is_due()) look_for_a_hang();
      if (!result_.trap && !occupied_.empty() && interrupt_flag()) {
        result_.trap = Trap::unsupported;
      }
    }
    for (Place* place : occupied_) end_blocks(*place);
    result_.faults = faults_.faults(launch_.program.sites);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t capacity() const {
    const std::uint64_t blocks =
        std::uint64_t{launch_.shape().sm_count} * launch_.shape().blocks_per_sm;
    return std::min(std::max<std::uint64_t>(blocks / cluster_size_, 1),
                    cluster_count_ - next_cluster_);
  }

  void admit_next_cluster(Place& place) {
    place.ordinal = next_cluster_++;
    place.started = false;
    if (observer_ == nullptr) return;
    place.observers.resize(cluster_size_);
    for (std::uint32_t rank = 0; rank < cluster_size_; ++rank) {
      place.observers[rank] = observer_->begin_block(launch_.shape().block_id(place.ordinal, rank));
    }
  }

  void end_blocks(const Place& place) {
    for (std::uint32_t rank = 0; rank < place.observers.size(); ++rank) {
      observer_->end_block(launch_.shape().block_id(place.ordinal, rank), place.observers[rank]);
    }
  }

  void run_round(Place& place, Spares& spares) const {
    if (!std::exchange(place.started, true)) {
      if (spares.clusters.empty()) spares.clusters.push_back(std::make_unique<Cluster>(launch_));
      place.cluster = std::move(spares.clusters.back());
      spares.clusters.pop_back();
      place.cluster->start(place.ordinal, place.observers, place.output);
    }
    place.cluster->run_round();
    retire_if_finished(place, spares);
  }

  static void retire_if_finished(Place& place, Spares& spares) {
    if (!place.cluster->finished()) return;
    // A trap leaves the cluster in any state.
    if (!place.output.trap) spares.clusters.push_back(std::move(place.cluster));
    place.cluster = nullptr;
  }

  void close_round() {
    const std::uint64_t ended_before = next_cluster_ - occupied_.size();
    std::erase_if(occupied_, [this](Place* place) { return !close_round(*place); });
    if (next_cluster_ - occupied_.size() != ended_before) watch_.restart();
  }

  // No cluster ended in the last round, so each place holds one that has started.
  void look_for_a_hang() {
    std::vector<Cluster*> resident;
    resident.reserve(occupied_.size());
    for (const Place* place : occupied_) resident.push_back(place->cluster.get());
    watch_.examine(std::move(resident), cluster_count_ - next_cluster_);
    close_round();
  }

  // Returns whether the place is still occupied.
  bool close_round(Place& place) {
    if (place.cluster != nullptr && !result_.trap) {
      place.cluster->commit();
      retire_if_finished(place, spares_[place.ordinal % spares_.size()]);
    }
    collect(place.output);
    if (place.cluster != nullptr) return true;
    end_blocks(place);
    if (next_cluster_ == cluster_count_ || result_.trap) return false;
    admit_next_cluster(place);
    return true;
  }

  void collect(ClusterOutput& output) {
    watch_.count(output.warp_instructions, std::exchange(output.polls, 0));
    result_.warp_instructions += std::exchange(output.warp_instructions, 0);
    if (!result_.trap) result_.trap = output.trap;
    if (!output.faults.empty()) faults_.absorb(output.faults);
    if (!output.printed.empty()) result_.printed += std::exchange(output.printed, {});
    if (!output.assertion_messages.empty()) {
      result_.assertion_messages += std::exchange(output.assertion_messages, {});
    }
  }

  const Launch& launch_;
  WorkerPool& workers_;
  events::LaunchObserver* observer_;
  const std::uint32_t cluster_size_;
  const std::uint64_t cluster_count_;
  std::uint64_t next_cluster_;
  std::vector<Place> places_;
  std::vector<Place*> occupied_;
  std::vector<Spares> spares_;
  ScheduleRandom random_;
  HangWatch watch_;
  FaultLog faults_;
  LaunchResult result_;
};

}  // namespace

LaunchResult run_grid(const Launch& launch, WorkerPool& workers, events::LaunchObserver* observer) {
  return Grid(launch, workers, observer).run();
}

}  // namespace tilecheck::exec
