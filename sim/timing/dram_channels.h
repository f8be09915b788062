// DRAM's channels: each loses time when it opens a row, and when it turns from reads to writes.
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
    jitter_ = std::min(memory.dram_jitter_cycles, memory.dram_cycles) * ticks_per_cycle;
    least_latency_ = memory.dram_cycles * ticks_per_cycle - jitter_;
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
    if (outcome.dram_writes != 0)
      move(transit, ~line, moved(outcome.dram_writes) * write_cost_, true);
    if (outcome.dram_reads == 0) return;
    move(transit, line, moved(outcome.dram_reads) * read_cost_, false);
    if (outcome.dram_reads != outcome.completing_reads) {
      const std::uint32_t scrambled = line / row_lines * 0x85EBCA6BU;
      delay += latencies_[spread(scrambled ^ scrambled >> 15, tail.size())];
    }
  }

  [[nodiscard]] double bytes() const {
    return static_cast<double>(sectors_ * memory::sector_bytes);
  }
  [[nodiscard]] Ticks backlog(Ticks now) const {
    return std::max<Ticks>(channels_[0].bus.free_at - now, 0);
  }
  [[nodiscard]] double busy_ticks() const {
    Ticks sum = 0;
    for (const Channel& channel : channels_) sum += channel.bus.busy;
    return static_cast<double>(sum) / static_cast<double>(channels_.size());
  }

 private:
  static constexpr std::uint32_t channel_bits = 64;
  static constexpr std::uint32_t row_lines = 4;  // that lie together in one row
  // Equally likely values of an exponential distribution whose mean is 1.
  static constexpr std::array tail{0.03, 0.1, 0.17, 0.25, 0.33, 0.42, 0.52, 0.63,
                                   0.76, 0.9, 1.07, 1.27, 1.52, 1.87, 2.39, 3.77};
  static constexpr Ticks hidden_part = 10;
  static constexpr std::size_t banks = 64;
  static constexpr double load_memory_ticks = 500 * ticks_per_cycle;

  struct Channel {
    Server bus;
    bool writes = false;
    Ticks busy_at_opening = 0;  // of the latest row
    std::array<std::uint32_t, banks> open_rows{};
  };

  // A burst is two sectors, even if only one is wanted.
  static Ticks moved(Ticks sectors) { return std::max<Ticks>(sectors, 2); }

  void move(Transit& transit, std::uint32_t line, Ticks cost, bool writes) {
    const std::uint32_t row = line / row_lines;
    const std::uint32_t bank = spread(row, channels_.size() * banks);
    Channel& channel = channels_[bank / banks];
    if (std::exchange(channel.writes, writes) != writes) cost += turn_cost_;
    if (std::exchange(channel.open_rows[bank % banks], row) != row) {
      // A row opens while others are read, if there is enough to read. Writing must also close it.
      const Ticks hidden =
          (channel.bus.busy - std::exchange(channel.busy_at_opening, channel.bus.busy)) /
          hidden_part;
      cost += std::max<Ticks>((writes ? 2 : 1) * row_cost_ - hidden, 0);
    }
    transit.pass(channel.bus, cost);
    recent_work_ += static_cast<double>(cost);
  }

  // Refreshes and conflicts in banks delay some reads more than others, and more so in a busy
  // DRAM, well before its queues grow. A warp or a block waits for its slowest.
  void measure_load(Ticks now) {
    const auto elapsed = static_cast<double>(now - std::exchange(measured_at_, now));
    recent_work_ *= load_memory_ticks / (load_memory_ticks + elapsed);
    const double load = recent_work_ / load_memory_ticks / static_cast<double>(channels_.size());
    const double mean = jitter_ + queue_latency_ * std::min(load, 1.0);
    for (std::size_t i = 0; i < tail.size(); ++i) {
      latencies_[i] = time_of(static_cast<Ticks>(least_latency_ + mean * tail[i]));
    }
  }

  std::vector<Channel> channels_;
  std::uint64_t sectors_ = 0;
  Ticks read_cost_ = 0;
  Ticks write_cost_ = 0;
  Ticks turn_cost_ = 0;
  Ticks row_cost_ = 0;
  double least_latency_ = 0;
  double jitter_ = 0;
  double queue_latency_ = 0;
  double recent_work_ = 0;
  Ticks measured_at_ = 0;
  std::array<sc_core::sc_time, tail.size()> latencies_;
};

}  // namespace tilecheck::timing
