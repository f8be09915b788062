// L2's slices, and the fabric between its partitions.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/timing/target.h"

namespace tilecheck::timing {

class L2Slices final : public sc_core::sc_module, public Target, public Initiator {
 public:
  explicit L2Slices(const sc_core::sc_module_name& name) : sc_module(name) {}

  void begin_launch(const devices::Profile& device) {
    const auto& memory = device.timing.memory;
    slices_.assign(static_cast<std::size_t>(memory.slices), {});
    atomic_sectors_.assign(atomic_queues, {});
    fabric_ = {};
    sectors_ = 0;
    hit_latency_ = time_of(ticks_of(memory.l2_cycles));
    fabric_latency_ = time_of(ticks_of(memory.fabric_cycles));
    request_cost_ = ticks_of(1 / memory.slice_request_rate);
    read_cost_ = ticks_of(memory::sector_bytes / memory.slice_rate);
    write_cost_ = ticks_of(memory::sector_bytes / memory.slice_write_rate);
    fabric_cost_ = memory::sector_bytes / memory.fabric_rate * ticks_per_cycle;
    partial_cost_ = ticks_of(memory.partial_write_cycles);
    atomic_cost_ = ticks_of(memory.atomic_cycles);
    same_sector_cost_ = ticks_of(memory.same_sector_cycles);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    Transit& transit = *payload.get_extension<Transit>();
    const Request& request = *transit.request;
    const memory::Outcome& outcome = request.outcome;
    const auto line = static_cast<std::uint32_t>(outcome.line);
    delay += hit_latency_;
    if (!outcome.merged) occupy(transit, line);
    if (outcome.fabric != 0) {
      transit.pass(fabric_, static_cast<Ticks>(outcome.fabric * fabric_cost_));
      delay += fabric_latency_;
    }
    if (outcome.dram_reads + outcome.dram_writes != 0) out->b_transport(payload, delay);
    if (request.kind == events::AccessKind::store) return;
    if (outcome.dram_reads != outcome.completing_reads) {
      fills_.note(line, transit.served + static_cast<Ticks>(delay.value()));
    } else {
      transit.not_before = fills_.arrival_of(line);
    }
  }

  [[nodiscard]] double bytes() const {
    return static_cast<double>(sectors_ * memory::sector_bytes);
  }
  [[nodiscard]] double busy_ticks() const {
    return static_cast<double>(std::ranges::max(slices_, {}, &Server::busy).busy);
  }
  [[nodiscard]] double atomics_busy_ticks() const {
    return static_cast<double>(std::ranges::max(atomic_sectors_, {}, &Server::busy).busy);
  }
  [[nodiscard]] double fabric_busy_ticks() const { return static_cast<double>(fabric_.busy); }

 private:
  static constexpr std::size_t atomic_queues = 4096;

  // A request from the far side goes to a slice there first, and what that lacks to its home.
  void occupy(Transit& transit, std::uint32_t line) {
    using events::AccessKind;
    const Request& request = *transit.request;
    const memory::Outcome& outcome = request.outcome;
    const auto cost_of = [&](Ticks sectors) {
      return std::max(request_cost_,
                      sectors * (request.kind == AccessKind::store ? write_cost_ : read_cost_));
    };
    sectors_ += outcome.to_l2;
    const std::uint32_t home = spread(line, slices_.size());
    if (outcome.far) {
      transit.pass(slices_[slices_.size() - 1 - home], cost_of(outcome.to_l2));
      if (outcome.fabric == 0) return;
    }
    Ticks cost = cost_of(outcome.to_l2) + request.partial_sectors * partial_cost_;
    if (request.kind == AccessKind::atomic || request.kind == AccessKind::reduction) {
      cost = outcome.to_l2 * atomic_cost_;
      transit.pass(
          atomic_sectors_[spread(line << memory::line_sectors | request.sectors, atomic_queues)],
          same_sector_cost_);
    }
    transit.pass(slices_[home], cost);
  }

  std::vector<Server> slices_;
  std::vector<Server> atomic_sectors_;  // by a hash of the line and the sectors
  Server fabric_;
  std::uint64_t sectors_ = 0;
  Fills fills_{15};
  sc_core::sc_time hit_latency_;
  sc_core::sc_time fabric_latency_;
  Ticks request_cost_ = 0;
  Ticks read_cost_ = 0;
  Ticks write_cost_ = 0;
  double fabric_cost_ = 0;
  Ticks partial_cost_ = 0;
  Ticks atomic_cost_ = 0;
  Ticks same_sector_cost_ = 0;
};

}  // namespace tilecheck::timing
