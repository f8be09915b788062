// Stops a launch that has gone on for long with no block ending, if it hangs or passes its limit.
#pragma once

#include <cstdint>
#include <vector>

namespace tilecheck::exec {

class Cluster;
class SpinProbe;
struct Launch;

// It counts steps, never time, so what it does depends on the seed alone.
class HangWatch {
 public:
  explicit HangWatch(const Launch& launch) : launch_(launch) {}

  // For each cluster after each round.
  void count(std::uint64_t instructions, std::uint64_t polls) {
    instructions_ += instructions;
    polls_ += polls;
  }
  void restart() { instructions_ = polls_ = 0; }

  // After a round in which no cluster ended. It may run, end or stop the clusters.
  [[nodiscard]] bool is_due() const;
  void examine(std::vector<Cluster*> resident, std::uint64_t clusters_not_started);

 private:
  [[nodiscard]] std::uint64_t steps() const;
  [[nodiscard]] bool exceeds_limit(std::uint64_t steps) const;
  void report_spins(const std::vector<Cluster*>& resident, std::uint64_t clusters_not_started,
                    const SpinProbe& probe) const;
  void enforce_limit(Cluster& busiest) const;

  const Launch& launch_;
  std::uint64_t instructions_ = 0;  // these two since a cluster last ended
  std::uint64_t polls_ = 0;
  std::uint64_t next_probe_ = 1 << 24;  // steps
  std::uint32_t window_ = 64;
};

}  // namespace tilecheck::exec
