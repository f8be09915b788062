#include "sim/exec/instructions/async/barrier_handle.h"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

namespace tilecheck::exec {

using Status = MbarrierTable::Status;

BarrierHandle::BarrierHandle(const Origin& origin, AddressSpace space, std::uint64_t address)
    : origin_(origin) {
  const Target target = origin.resolve(space, events::AccessKind::atomic, address, 8, 8);
  // Going on without the barrier could only end in a hang.
  if (target.host == nullptr) throw Trapped{Trap::illegal_address};
  if (target.space != events::Space::shared) {
    origin.stop(FaultKind::invalid_instruction, "an mbarrier must be in shared memory",
                Trap::illegal_address);
  }
  owner_ = target.owner;
  offset_ = target.host - owner_->shared;
  first_parity_ = Mbarrier::at(target.host).parity;
}

void BarrierHandle::emit(events::SyncKind kind, LaneMask lanes, events::Order order) const {
  if (events::BlockObserver* observer = origin_.warp.observer) {
    observer->on_sync({.kind = kind,
                       .site = origin_.site,
                       .warp = origin_.warp.index,
                       .lanes = lanes,
                       .order = order,
                       .barrier = address()});
  }
}

void BarrierHandle::require_own() const {
  if (owner_ != origin_.warp.block)
    stop("is a peer's, and this operation works only in its own block");
}

void BarrierHandle::initialize(std::uint32_t count) const {
  if (count == 0 || count > Mbarrier::most) {
    origin_.report(FaultKind::invalid_instruction,
                   fmt::format("{} is initialised with a count of {}, not 1 to {}", name(), count,
                               Mbarrier::most));
  }
  store({.expected = count, .pending = count});
  owner_->mbarriers.set_status(offset_, Status::live);
  emit(events::SyncKind::mbarrier_init, lane_bit(first_lane(origin_.lanes)));
}

void BarrierHandle::invalidate() const {
  owner_->mbarriers.set_status(offset_, Status::invalidated);
}

Mbarrier BarrierHandle::update(const BarrierUpdate& update) const {
  const Mbarrier before = load();
  Mbarrier state = before;
  state.pending -= update.arrivals;
  state.bytes += update.bytes;
  if (update.drops) state.expected -= update.arrivals;
  if (state.pending < 0) {
    stop(fmt::format("gets {} arrivals at once, but its phase has only {} of {} left",
                     update.arrivals, before.pending, before.expected));
  }
  if (state.pending > Mbarrier::most) {
    stop(fmt::format("would have more than {} pending arrivals", Mbarrier::most));
  }
  if (std::abs(state.bytes) > Mbarrier::most) {
    stop(fmt::format("would have a tx-count of {}, beyond {}", state.bytes, Mbarrier::most));
  }
  const bool completes = state.complete_phase_if_due();
  if (completes) emit(events::SyncKind::mbarrier_completion, origin_.lanes);
  if (completes && !update.may_complete) {
    origin_.report(FaultKind::invalid_instruction,
                   name() + " has its phase completed by a .noComplete arrival");
  }
  store(state);
  return before;
}

void BarrierHandle::deliver(std::uint32_t bytes) const {
  if (update({.bytes = -std::int64_t{bytes}}).parity == first_parity_) return;
  origin_.report(
      FaultKind::async_hazard,
      fmt::format(
          "{} completes its phase before this copy of {} bytes has landed, so "
          "waiting for that phase does not cover the copy; does expect_tx count too few bytes?",
          name(), bytes));
}

bool BarrierHandle::test(bool parity) const { return load().parity != parity; }

void BarrierHandle::keep_waiting(LaneMask lanes) const {
  origin_.warp.yield();
  origin_.cluster().failed_wait = {origin_.site, lanes, offset_};
}

Mbarrier BarrierHandle::load() const {
  if (const Status status = owner_->mbarriers.status(offset_); status != Status::live)
      [[unlikely]] {
    if (status == Status::never_initialized) stop("is used before mbarrier.init");
    origin_.report(FaultKind::invalid_instruction, name() + " is used after mbarrier.inval");
  }
  return Mbarrier::at(owner_->shared + offset_);
}

void BarrierHandle::store(const Mbarrier& state) const {
  const std::uint64_t word = state.pack();
  std::memcpy(owner_->shared + offset_, &word, sizeof word);
}

std::string BarrierHandle::name() const {
  std::string name = fmt::format("the mbarrier at offset {} of shared memory", offset_);
  if (owner_ != origin_.warp.block) name += fmt::format(" in the block of rank {}", owner_->rank);
  return name;
}

void BarrierHandle::stop(const std::string& reason) const {
  origin_.stop(FaultKind::invalid_instruction, name() + " " + reason, Trap::launch_failure);
}

}  // namespace tilecheck::exec
