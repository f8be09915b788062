// One SM: it takes its warps through their streams, in the order of their times.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "sim/timing/block.h"
#include "sim/timing/memory_port.h"

namespace tilecheck::timing {

class Sm {
 public:
  Sm(std::uint32_t index, Surroundings& chip) : chip_(chip), port_(index, chip, banks_) {}

  // Clusters whose last work ends here are added to `finished`.
  void begin_launch(Launch& launch, const devices::Timing& timing, std::vector<Cluster*>& finished);
  // Once a launch, for each place that the SM has.
  void add_place(Block& block);
  void start(Block& block, Ticks time);

  // Does all that begins before `until`. Returns when there is next something to do, or never.
  Ticks run(Ticks until);
  // Ends a warp's wait, from any SM.
  void resume(Warp& warp, Ticks time);

  [[nodiscard]] bool was_used() const { return !fetched_at_.empty(); }
  void add_busy_time(std::array<double, resource_count>& ticks) const;

 private:
  // Work for the copy engine, which does it in order.
  struct Job {
    enum class Kind : std::uint8_t { copy, delivery, commit };

    Kind kind = Kind::copy;
    Warp* warp = nullptr;
    Ticks time = 0;
    stream::Step step{};
    std::uint32_t rows_done = 0;
    std::uint32_t bytes_done = 0;  // of the next row
  };

  // These return whether the warp can go on at once.
  bool take_step(Warp& warp);
  bool run_stage(Warp& warp);
  bool issue_accesses(Warp& warp);
  bool synchronise(Warp& warp, const stream::Step& step);
  bool wait_at(Warp& warp, Block& owner, std::uint32_t meeting);
  bool wait_for_groups(Warp& warp, const stream::Step& step);
  bool wait_for_flag(Warp& warp, const stream::Step& step);

  void prepare_warps() const;
  void advance(Warp& warp);
  void enter(Warp& warp, std::uint32_t stretch);
  void gather(Warp& warp, std::uint32_t stretch);
  void begin_stage(Warp& warp, const StageCost& cost);
  void run_slice(Warp& warp, const StageCost& cost);
  void issue(Warp& warp, const GatheredAccess& access);
  void serve_l1_queue();
  void serve_copy_engine();
  bool copy_some(Job& job);
  void queue_job(Job::Kind kind, Warp& warp, const stream::Step& step);
  void arrive(const Warp& warp, const stream::Step& step, Ticks time);
  void write_flag(const Warp& warp, std::uint32_t index);
  void finish_work(Cluster& cluster, Ticks time);

  void schedule(const Warp& warp);
  [[nodiscard]] Ticks next_warp_time() const;
  [[nodiscard]] Ticks next_l1_time() const;
  [[nodiscard]] Ticks next_job_time() const;

  Surroundings& chip_;
  Launch* launch_ = nullptr;
  std::vector<Cluster*>* finished_ = nullptr;
  std::vector<Warp*> warps_;  // by id
  // A heap, the earliest first. Each is a time, with a warp's id in its low bits.
  std::vector<std::uint64_t> ready_;
  std::deque<Warp*> l1_queue_;
  std::deque<Job> jobs_;
  Ticks until_ = 0;
  Ticks copies_end_ = 0;

  std::array<std::array<Server, quarter_resources>, quarters> pipes_{};
  Server banks_;
  Server arrivals_;
  Server fetcher_;
  std::vector<Ticks> fetched_at_;  // by stretch; 0 until it first runs here
  MemoryPort port_;
  StretchCost bare_stretch_;  // for accesses that follow no announcement

  double interference_ = 0;
  std::uint32_t most_words_in_flight_ = 0;
  Ticks matrix_latency_ = 0;
  Ticks barrier_latency_ = 0;
  Ticks arrival_cost_ = 0;
  Ticks cluster_latency_ = 0;
  Ticks fence_latency_ = 0;
  Ticks poll_latency_ = 0;
};

}  // namespace tilecheck::timing
