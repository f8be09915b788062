// Scheduling, arithmetic and accesses. sm_waits.cpp has the rest.
#include "sim/timing/sm.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "sim/memory/inner_loop.h"

namespace tilecheck::timing {
namespace {

using events::AccessKind;
using events::Completion;
using stream::Step;

constexpr unsigned id_bits = 13;
constexpr std::uint32_t no_stretch = ~0U;
// Warps take turns at the pipes in slices of about this length.
constexpr Ticks slice_ticks = 64 * ticks_per_cycle;
// A warp may get this far ahead of the others before they have their turn.
constexpr Ticks lead_ticks = 8 * ticks_per_cycle;
// Registers that hold addresses and counters, and so no loads.
constexpr std::uint32_t reserved_registers = 10;

// Whether accesses that follow it can still belong to the stretch before it.
bool interleaves(Step::Kind kind) {
  return kind == Step::Kind::flag_write || kind == Step::Kind::flag_wait ||
         kind == Step::Kind::delivery;
}

}  // namespace

void Sm::begin_launch(Launch& launch, const devices::Timing& timing,
                      std::vector<Cluster*>& finished) {
  launch_ = &launch;
  finished_ = &finished;
  warps_.clear();
  fetched_at_.clear();
  pipes_ = {};
  banks_ = arrivals_ = fetcher_ = {};
  port_.begin_launch(launch, timing);
  bare_stretch_.stages.resize(1);
  interference_ = 1 - timing.sm.overlap;
  most_words_in_flight_ =
      std::max(launch.record.kernel->registers, 2 * reserved_registers) - reserved_registers;
  matrix_latency_ = ticks_of(timing.sm.matrix_cycles);
  barrier_latency_ = ticks_of(timing.sm.barrier_cycles);
  arrival_cost_ = ticks_of(timing.sm.arrival_cycles);
  cluster_latency_ = ticks_of(timing.sm.cluster_cycles);
  fence_latency_ = ticks_of(timing.memory.fence_cycles);
  poll_latency_ = ticks_of(timing.memory.l2_cycles);
}

void Sm::add_place(Block& block) {
  block.sm = this;
  block.warps.resize(launch_->record.warps_per_block());
  for (std::uint32_t index = 0; Warp& warp : block.warps) {
    warp.block = &block;
    warp.index = index++;
    warp.id = static_cast<std::uint32_t>(warps_.size());
    warps_.push_back(&warp);
  }
}

void Sm::start(Block& block, Ticks time) {
  fetched_at_.resize(launch_->stretches.size() + 1);
  for (Warp& warp : block.warps) {
    warp.time = time;
    schedule(warp);
  }
  chip_.wake(time);
}

void Sm::resume(Warp& warp, Ticks time) {
  warp.time = std::max(warp.time, time);
  schedule(warp);
  chip_.wake(warp.time);
}

void Sm::schedule(const Warp& warp) {
  ready_.push_back(static_cast<std::uint64_t>(warp.time - launch_->start) << id_bits | warp.id);
  std::ranges::push_heap(ready_, std::greater{});
}

Ticks Sm::next_warp_time() const {
  return ready_.empty() ? never : launch_->start + static_cast<Ticks>(ready_.front() >> id_bits);
}

Ticks Sm::next_l1_time() const {
  return l1_queue_.empty() ? never : std::max(port_.l1_free_at(), l1_queue_.front()->time);
}

Ticks Sm::next_job_time() const {
  return jobs_.empty() ? never : std::max(port_.engine_free_at(), jobs_.front().time);
}

// Every other SM has run since this one did, so the host has lost what its warps need.
void Sm::prepare_warps() const {
  constexpr std::size_t host_line = 64;
  constexpr std::size_t hot_lines = 5;  // of a Warp
  std::array<const Warp*, 64> due;
  std::size_t count = 0;
  for (const std::uint64_t entry : ready_) {
    const bool is_due = launch_->start + static_cast<Ticks>(entry >> id_bits) < until_;
    due[count] = warps_[entry % (1U << id_bits)];
    count += is_due && count + 1 < due.size() ? 1 : 0;
  }
  for (const Warp* warp : std::span(due).first(count)) {
    for (std::size_t line = 0; line < hot_lines; ++line) {
      memory::prefetch_on_host(reinterpret_cast<const char*>(warp) + line * host_line);
    }
  }
  for (const Warp* warp : std::span(due).first(count)) {
    memory::prefetch_on_host(warp->steps.data() + warp->position);
    const std::span<const PatternUse> patterns = warp->block->patterns;
    for (const PatternUse& use : patterns.first(std::min<std::size_t>(patterns.size(), 3))) {
      memory::prefetch_on_host(&use);
    }
  }
}

Ticks Sm::run(Ticks until) {
  until_ = until;
  prepare_warps();
  for (;;) {
    const Ticks warp_time = next_warp_time();
    const Ticks l1_time = next_l1_time();
    const Ticks next = std::min({warp_time, l1_time, next_job_time()});
    if (next >= until) return next;
    if (next == l1_time) {
      serve_l1_queue();
    } else if (next == warp_time) {
      Warp& warp = *warps_[ready_.front() % (1U << id_bits)];
      std::ranges::pop_heap(ready_, std::greater{});
      ready_.pop_back();
      advance(warp);
    } else {
      serve_copy_engine();
    }
  }
}

void Sm::advance(Warp& warp) {
  while (warp.stretch != nullptr ? run_stage(warp) : take_step(warp)) {
    if (warp.time >= until_ || warp.time - lead_ticks > next_warp_time()) return schedule(warp);
  }
}

bool Sm::take_step(Warp& warp) {
  if (warp.position == warp.steps.size()) {
    finish_work(*warp.block->cluster, warp.time);
    return false;
  }
  const stream::WarpStream::Position before = warp.position;
  const Step step = warp.read(warp.position);
  if (step.kind == Step::Kind::stretch) {
    if (before >= warp.gathered_until) enter(warp, step.index);
  } else if (!step.is_access()) {
    return synchronise(warp, step);
  } else if (before >= warp.gathered_until) {
    warp.position = before;
    enter(warp, no_stretch);
  }
  return true;
}

void Sm::finish_work(Cluster& cluster, Ticks time) {
  cluster.end = std::max(cluster.end, time);
  if (--cluster.unfinished == 0) finished_->push_back(&cluster);
}

void Sm::enter(Warp& warp, std::uint32_t stretch) {
  StretchCost& cost = stretch == no_stretch ? bare_stretch_ : launch_->stretches[stretch];
  warp.stretch = &cost;
  warp.stage = warp.slices = warp.words_in_flight = 0;
  warp.own_loads_end = 0;
  gather(warp, stretch);
  if (stretch == no_stretch) return;
  cost.runs += warp.turns;
  Ticks& fetched_at = fetched_at_[stretch];
  if (fetched_at == 0) fetched_at = fetcher_.serve(warp.time, cost.fetch);
  warp.time = std::max(warp.time, fetched_at - cost.alone);
}

// Sorts the stretch's accesses by stage. Steps of other kinds among them are taken afterwards.
void Sm::gather(Warp& warp, std::uint32_t stretch) {
  const Block& block = *warp.block;
  const auto last_stage = static_cast<std::uint32_t>(warp.stretch->stages.size() - 1);
  warp.shared_use.assign(last_stage + 1, 0);
  warp.accesses.clear();
  warp.next_access = 0;
  warp.turns = 1;
  bool only_accesses = true;
  stream::WarpStream::Position at = warp.position;
  for (auto next = at; next != warp.steps.size(); at = next) {
    const Step step = warp.read(next);
    if (step.kind == Step::Kind::on_chip_access) {
      const RunUse& use = block.runs[step.index];
      (use.is_awaited ? warp.shared_use[std::min(use.stage, last_stage)] : warp.unawaited_use) +=
          use.shared;
    } else if (step.kind == Step::Kind::access) {
      const PatternUse& use = block.patterns[step.index];
      const std::uint32_t stage = std::min<std::uint32_t>(use.plan.stage, last_stage);
      if (use.is_made) warp.accesses.push_back({stage, step.index, step.operand});
    } else if (step == Step{Step::Kind::stretch, stretch} && warp.turns < warp.stretch->unrolled) {
      ++warp.turns;
    } else if (interleaves(step.kind)) {
      only_accesses = false;
    } else {
      break;
    }
  }
  warp.gathered_until = at;
  if (only_accesses) warp.position = at;
  const std::span accesses(warp.accesses.data(), warp.accesses.size());
  if (!std::ranges::is_sorted(accesses, {}, &GatheredAccess::stage)) {
    std::ranges::stable_sort(accesses, {}, &GatheredAccess::stage);
  }
}

bool Sm::run_stage(Warp& warp) {
  const StretchCost& stretch = *warp.stretch;
  const StageCost& cost = stretch.stages[warp.stage];
  if (warp.slices == 0) {
    const Ticks before = warp.time;
    begin_stage(warp, cost);
    if (warp.time != before) return true;
  }
  if (warp.slices_done != warp.slices) {
    run_slice(warp, cost);
    if (warp.slices_done != warp.slices || warp.has_access_in_stage()) return true;
  }
  if (warp.has_access_in_stage()) return issue_accesses(warp);

  warp.slices = 0;
  if (++warp.stage != stretch.stages.size()) return true;
  if (warp.unawaited_use != 0) banks_.serve(warp.time, std::exchange(warp.unawaited_use, 0));
  if (warp.own_loads_end != 0) {
    warp.slot_ends[stretch.slot] = warp.own_loads_end;
    warp.loaded_slots |= 1U << stretch.slot;
  }
  warp.stretch = nullptr;
  return true;
}

void Sm::begin_stage(Warp& warp, const StageCost& cost) {
  if (cost.needs_own_loads) {
    warp.time = std::max(warp.time, warp.own_loads_end);
    warp.words_in_flight = 0;
  }
  for (std::uint32_t slots = cost.needed_slots & warp.loaded_slots; slots != 0;
       slots &= slots - 1) {
    warp.time = std::max(warp.time, warp.slot_ends[std::countr_zero(slots)]);
  }
  const Ticks length = std::max(cost.busiest * warp.turns, warp.shared_use[warp.stage]);
  warp.slices = static_cast<std::uint32_t>(length / slice_ticks + 1);
  warp.slices_done = 0;
}

void Sm::run_slice(Warp& warp, const StageCost& cost) {
  const double part = 1.0 / warp.slices;
  const double turns = part * warp.turns;
  const auto times = [](double factor, Ticks ticks) {
    return static_cast<Ticks>(factor * static_cast<double>(ticks));
  };
  const Ticks start = warp.time;
  const Ticks shared = times(part, warp.shared_use[warp.stage]) + times(turns, cost.shuffles);
  Ticks end = start + times(part, cost.alone) + times(turns - part, cost.again);
  std::array<Server, quarter_resources>& pipes = pipes_[warp.id % quarters];
  for (std::size_t pipe = 0; pipe < quarter_resources; ++pipe) {
    if (cost.use[pipe] == 0) continue;
    end = std::max(end, pipes[pipe].serve(start, times(turns, cost.use[pipe])));
  }
  if (shared != 0) {
    // The four quarters share the banks, and while either waits for the other it is idle.
    const Ticks lost =
        times(interference_, std::min(shared, times(turns, cost.busiest) / quarters));
    banks_.free_at += lost;
    for (Server& pipe : pipes) pipe.free_at += quarters * lost;
    end = std::max(end, banks_.serve(start, shared));
  }
  warp.time = end;
  if (++warp.slices_done != warp.slices || cost.matrix == 0) return;
  Server& tensor_core = pipes[static_cast<std::size_t>(Resource::tensor)];
  const Ticks done = std::max(tensor_core.serve(start, cost.matrix * warp.turns),
                              banks_.serve(start, cost.matrix_shared * warp.turns));
  warp.groups_of(Completion::matrix_group).add_work(done + matrix_latency_);
}

// Behind any warps that wait for L1 already.
bool Sm::issue_accesses(Warp& warp) {
  const GatheredAccess& access = warp.accesses[warp.next_access];
  if (warp.block->patterns[access.pattern].plan.route.is_bulk ||
      (l1_queue_.empty() && port_.l1_free_at() < until_)) {
    issue(warp, access);
    return true;
  }
  l1_queue_.push_back(&warp);
  return false;
}

void Sm::serve_l1_queue() {
  Warp& warp = *l1_queue_.front();
  issue(warp, warp.accesses[warp.next_access]);
  if (warp.has_access_in_stage() && warp.time <= port_.l1_free_at()) return;
  l1_queue_.pop_front();
  schedule(warp);
}

void Sm::issue(Warp& warp, const GatheredAccess& access) {
  const PatternUse& use = warp.block->patterns[access.pattern];
  const memory::Route route = use.plan.route;
  ++warp.next_access;
  if (route.is_bulk) {
    return queue_job(Job::Kind::copy, warp, {Step::Kind::access, access.pattern, access.offset});
  }
  const Ticks accepted = std::max(warp.time, port_.l1_free_at());
  const Ticks end = port_.access(warp, access, accepted);
  warp.time = accepted;
  const AccessKind kind = route.kind;
  if (route.is_asynchronous) return warp.groups_of(Completion::copy_group).add_work(end);
  if (kind == AccessKind::prefetch) return;
  if (kind != AccessKind::load) warp.writes_end = std::max(warp.writes_end, end);
  if (kind == AccessKind::store || kind == AccessKind::reduction) return;
  warp.own_loads_end = std::max(warp.own_loads_end, end);
  warp.words_in_flight += use.words;
  if (warp.words_in_flight > most_words_in_flight_) {
    warp.time = warp.own_loads_end;
    warp.words_in_flight = 0;
  }
}

void Sm::add_busy_time(std::array<double, resource_count>& ticks) const {
  for (const auto& quarter : pipes_) {
    for (std::size_t pipe = 0; pipe < quarter_resources; ++pipe) {
      ticks[pipe] += static_cast<double>(quarter[pipe].busy) / quarters;
    }
  }
  ticks[static_cast<std::size_t>(Resource::shared_memory)] += static_cast<double>(banks_.busy);
  ticks[static_cast<std::size_t>(Resource::l1_tags)] += static_cast<double>(port_.l1_busy());
}

}  // namespace tilecheck::timing
