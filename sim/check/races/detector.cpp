#include "sim/check/races/detector.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "sim/check/races/cluster_watch.h"
#include "sim/check/races/explain.h"
#include "sim/check/races/transfers.h"

namespace tilecheck::check {

using namespace races;

constexpr std::size_t most_idle_kernels = 1024;

static_assert(RaceDetector::page_bytes == ShadowPage::size);

struct RaceDetector::State {
  void check_transfer(const events::WorkOrder& order, const events::Transfer& transfer,
                      bool frees) {
    if (transfer.row_bytes == 0 || transfer.rows == 0) return;
    const TransferRecord record{transfer, order.position};
    TransferCheck{history, shadow, tensors, findings}.run(record, order.after, frees);
    if (!frees) history.add(record);
  }

  const events::TensorTable& tensors;
  const bool strict_proxy_fences;
  GlobalShadow shadow{};
  History history{shadow};
  std::map<std::uint64_t, std::shared_ptr<KernelRecord>> kernels{};
  std::vector<Finding> findings{};

  Plan plan{};
  std::optional<RunningLaunch> launch{};
  ConflictLog log{};
  bool must_rerun = false;
  bool checked_everything = true;

  Cell previous_base = 0;
  CheckerPool checkers{};
  std::vector<std::unique_ptr<ClusterWatch>> watches{};
  std::vector<ClusterWatch*> spares{};
  ClusterWatch* newest = nullptr;
};

RaceDetector::RaceDetector(const events::TensorTable& tensors, bool strict_proxy_fences)
    : state_(new State{tensors, strict_proxy_fences}) {}

RaceDetector::~RaceDetector() = default;

void RaceDetector::prepare(Plan plan) { state_->plan = std::move(plan); }

bool RaceDetector::prefers_one_thread(std::uint64_t kernel_number) const {
  const auto kernel = state_->kernels.find(kernel_number);
  return kernel != state_->kernels.end() && kernel->second->needs_one_thread;
}

bool RaceDetector::must_rerun() const { return state_->must_rerun; }
bool RaceDetector::checked_everything() const { return state_->checked_everything; }

void RaceDetector::note_transfer(const events::WorkOrder& order, const events::Transfer& transfer) {
  state_->check_transfer(order, transfer, false);
}

void RaceDetector::note_release(const events::WorkOrder& order, std::string_view call,
                                std::uint64_t address, std::uint64_t bytes) {
  state_->check_transfer(
      order, {.call = call, .address = address, .row_bytes = bytes, .writes = true}, true);
  state_->shadow.forget(address, bytes);
}

void RaceDetector::forget(const events::TimelineClock& over) { state_->history.forget(over); }

std::vector<Finding> RaceDetector::take_findings() { return std::exchange(state_->findings, {}); }

void RaceDetector::begin_launch(const events::LaunchShape& shape,
                                std::span<const events::Site> sites) {
  State& state = *state_;
  const events::WorkOrder& order = state.plan.order;
  if (state.kernels.size() > most_idle_kernels) {
    std::erase_if(state.kernels, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<KernelRecord>& kernel = state.kernels[state.plan.kernel_number];
  if (kernel == nullptr) {
    kernel = std::make_shared<KernelRecord>(state.plan.kernel, sites);
    if (state.plan.find_copies) kernel->set_copies(state.plan.find_copies());
  }
  const LaunchRecord& record =
      state.history.add({kernel, shape, order.position,
                         CellFormat(shape, sites.size(), kernel->has_asynchronous_work)});
  // After a renumbering, what these hold could pass for this launch's.
  if (record.format.base() <= std::exchange(state.previous_base, record.format.base()))
    state.checkers.clear();

  const std::uint32_t shared_bytes = state.plan.static_shared_bytes + shape.dynamic_shared_bytes;
  state.launch.emplace(record, state.history, state.shadow, order,
                       std::bit_width(std::max(shared_bytes, 2048U) - 1) - 6,
                       state.strict_proxy_fences, state.plan.save_page);
  state.log = {};
  state.checked_everything = true;
}

events::BlockObserver* RaceDetector::begin_block(const events::BlockId& block) {
  State& state = *state_;
  const std::uint64_t size = state.launch->record.shape.cluster.count();
  if (block.ordinal % size == 0) {
    if (state.spares.empty()) {
      state.spares.push_back(
          state.watches.emplace_back(std::make_unique<ClusterWatch>(state.checkers)).get());
    }
    state.newest = state.spares.back();
    state.spares.pop_back();
    state.newest->start(*state.launch, block.ordinal / size);
  }
  return state.newest->observer(block.ordinal % size);
}

// The blocks of a cluster end together.
void RaceDetector::end_block(const events::BlockId& block, events::BlockObserver* observer) {
  State& state = *state_;
  if ((block.ordinal + 1) % state.launch->record.shape.cluster.count() != 0) return;
  ClusterWatch& watch = ClusterWatch::owning(*observer);
  state.checked_everything &= watch.finish(state.log);
  state.spares.push_back(&watch);
}

void RaceDetector::end_launch() {
  State& state = *state_;
  const RunningLaunch& launch = *state.launch;
  // Which accesses were forgotten depends on the host's timing. That can hide a race only where
  // blocks order each other.
  state.must_rerun = launch.must_rerun || (launch.may_have_missed && launch.has_released);
  if (state.must_rerun) {
    launch.record.kernel->needs_one_thread = true;
  } else {
    for (const Conflict& conflict : state.log.conflicts())
      state.findings.push_back(explain(conflict, launch, state.tensors));
  }
  state.launch.reset();
}

void RaceDetector::discard_launch() { state_->history.remove_latest_launch(); }

}  // namespace tilecheck::check
