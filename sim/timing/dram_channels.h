// DRAM's channels: each has a data bus, and a limit on how often it can open a row.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/timing/target.h"

namespace tilecheck::timing {

class DramChannels final : public sc_core::sc_module, public Target {
 public:
  explicit DramChannels(const sc_core::sc_module_name& name) : sc_module(name) {}

  void begin_launch(const devices::Profile& device) {
    const auto& memory = device.timing.memory;
    channels_.assign(std::max(device.dram.bus_bits / channel_bits, 1U), {});
    const double sector_cycles = memory::sector_bytes * static_cast<double>(channels_.size()) *
                                 1000 * device.clock_khz / device.dram.bytes_per_second();
    read_cost_ = ticks_of(sector_cycles / memory.dram_efficiency);
    write_cost_ = ticks_of(sector_cycles / memory.dram_write_efficiency);
    turn_cost_ = ticks_of(memory.dram_turn_cycles);
    row_cost_ = ticks_of(memory.dram_row_cycles);
    idle_latency_ = ticks_of(memory.dram_cycles);
    queue_latency_ = memory.dram_queue_cycles * ticks_per_cycle;
    sectors_ = 0;
    recent_work_ = 0;
    measured_at_ = 0;
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    Transit& transit = *payload.get_extension<Transit>();
    const memory::Outcome& outcome = transit.request->outcome;
    if (transit.quantum_start != measured_at_) measure_load(transit.quantum_start);
    sectors_ += outcome.dram_reads + outcome.dram_writes;
    // What a request pushes out of L2 lies elsewhere, but is about as scattered as it is itself.
    const auto line = static_cast<std::uint32_t>(outcome.line);
    if (outcome.dram_writes != 0) move(transit, ~line, outcome.dram_writes * write_cost_, true);
    if (outcome.dram_reads == 0) return;
    move(transit, line, outcome.dram_reads * read_cost_, false);
    if (outcome.dram_reads != outcome.completing_reads) delay += latency_;
  }

  [[nodiscard]] double bytes() const {
    return static_cast<double>(sectors_ * memory::sector_bytes);
  }
  [[nodiscard]] Ticks backlog(Ticks now) const {
    return std::max<Ticks>(channels_[0].bus.free_at - now, 0);
  }
  [[nodiscard]] double busy_ticks() const {
    Ticks sum = 0;
    for (const Channel& channel : channels_) sum += std::max(channel.bus.busy, channel.rows.busy);
    return static_cast<double>(sum) / static_cast<double>(channels_.size());
  }

 private:
  static constexpr std::uint32_t channel_bits = 64;
  static constexpr std::uint32_t row_lines = 4;  // that lie together in one row
  static constexpr std::size_t banks = 64;
  static constexpr double load_memory_ticks = 500 * ticks_per_cycle;

  struct Channel {
    Server bus;
    Server rows;
    bool writes = false;
    std::array<std::uint32_t, banks> open_rows{};
  };

  void move(Transit& transit, std::uint32_t line, Ticks cost, bool writes) {
    const std::uint32_t row = line / row_lines;
    const std::uint32_t bank = spread(row, channels_.size() * banks);
    Channel& channel = channels_[bank / banks];
    if (std::exchange(channel.writes, writes) != writes) cost += turn_cost_;
    transit.pass(channel.bus, cost);
    if (std::exchange(channel.open_rows[bank % banks], row) != row) {
      transit.pass(channel.rows, row_cost_);
    }
    recent_work_ += static_cast<double>(cost);
  }

  // Refreshes and conflicts in banks make a busy DRAM slower, well before its queues grow.
  void measure_load(Ticks now) {
    const auto elapsed = static_cast<double>(now - std::exchange(measured_at_, now));
    recent_work_ *= load_memory_ticks / (load_memory_ticks + elapsed);
    const double load = recent_work_ / load_memory_ticks / static_cast<double>(channels_.size());
    latency_ = time_of(idle_latency_ + static_cast<Ticks>(queue_latency_ * std::min(load, 1.0)));
  }

  std::vector<Channel> channels_;
  std::uint64_t sectors_ = 0;
  Ticks read_cost_ = 0;
  Ticks write_cost_ = 0;
  Ticks turn_cost_ = 0;
  Ticks row_cost_ = 0;
  Ticks idle_latency_ = 0;
  double queue_latency_ = 0;
  double recent_work_ = 0;
  Ticks measured_at_ = 0;
  sc_core::sc_time latency_;
};

}  // namespace tilecheck::timing
