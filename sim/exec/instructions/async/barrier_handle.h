// An mbarrier in some block's shared memory. Every change to one, and every test, goes through
// here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "sim/exec/instructions/async/origin.h"
#include "sim/exec/schedule/mbarrier.h"

namespace tilecheck::exec {

// What one instruction, or one completed copy, does to an mbarrier, all at once.
struct BarrierUpdate {
  std::int64_t arrivals = 0;
  std::int64_t bytes = 0;  // expected if positive, delivered if negative
  bool drops = false;      // the arrivals leave for good
  bool may_complete = true;
};

class BarrierHandle {
 public:
  // Stops the launch unless the address is that of 8 aligned bytes of shared memory.
  BarrierHandle(const Origin& origin, AddressSpace space, std::uint64_t address);

  [[nodiscard]] Block& owner() const { return *owner_; }
  // As events give it.
  [[nodiscard]] std::uint32_t address() const { return owner_->shared_start + offset_; }
  // Tells the observer what these lanes do with it.
  void emit(events::SyncKind kind, LaneMask lanes,
            events::Order order = events::Order::acquire_release) const;
  // For operations that PTX allows only on the block's own mbarriers.
  void require_own() const;

  void initialize(std::uint32_t count) const;
  void invalidate() const;
  // Returns the state from before.
  Mbarrier update(const BarrierUpdate& update) const;
  // Counts a copy's bytes. The handle must have been made when the copy was issued.
  void deliver(std::uint32_t bytes) const;
  // Whether the latest phase of this parity is complete.
  [[nodiscard]] bool test(bool parity) const;
  // These lanes' test has failed: they let other warps run, and may be hanging.
  void keep_waiting(LaneMask lanes) const;

 private:
  [[nodiscard]] Mbarrier load() const;
  void store(const Mbarrier& state) const;
  [[nodiscard]] std::string name() const;
  [[noreturn]] void stop(const std::string& reason) const;

  Origin origin_;
  Block* owner_ = nullptr;
  std::uint32_t offset_ = 0;  // in the owner's shared memory
  bool first_parity_ = false;
};

// Calls visit(barrier, lanes) for each barrier that an operand names. The hardware takes the lanes
// that name one barrier together, so their arrivals cannot be spread over two phases.
template <class Visit>
void for_each_barrier(const Step& step, unsigned operand, AddressSpace space, Visit visit) {
  for_each_value<std::uint64_t>(step, operand, [&](std::uint64_t address, LaneMask lanes) {
    visit(BarrierHandle(Origin(step, lanes), space, address), lanes);
  });
}

}  // namespace tilecheck::exec
