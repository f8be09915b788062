// The part of a profile that gives time. docs/timing.md says how the model uses each value.
#pragma once

#include <span>
#include <string_view>

namespace tilecheck::devices {

// All in cycles of the SMs' clock, and a rate is for one such cycle.
struct Timing {
  struct {
    double cycles = 0;               // of an empty launch, as Nsight Compute measures it
    double first_access_cycles = 0;  // before its first access to global memory can start
    double fetch_cycles = 0;         // for each instruction that an SM runs for the first time
    double dispatch_cycles = 0;      // between any two blocks
    double block_cycles = 0;  // from the end of a block to the start of the next in its place
    double warp_cycles = 0;   // more, for each of its warps
  } launch;

  // Rates are in lanes for each SM, unless they say otherwise; cycles are latencies.
  struct {
    double issue_rate = 0;
    double fp32_rate = 0;
    double multiply_rate = 0;
    double integer_rate = 0;
    double fp64_rate = 0;
    double special_rate = 0;
    double shuffle_rate = 0;
    double tensor_rate = 0;  // multiply-adds of 16 bits, by mma
    double matrix_rate = 0;  // the same, by wgmma
    double shared_rate = 0;  // bytes
    double tensor_slowdown =
        0;  // the share by which cycles lengthen while all tensor cores are busy
    double overlap =
        0;  // how much of the lesser of issue and shared memory hides behind the greater
    double arithmetic_cycles = 0;
    double fp64_cycles = 0;
    double special_cycles = 0;
    double shuffle_cycles = 0;
    double shared_cycles = 0;
    double tensor_cycles = 0;
    double matrix_cycles = 0;   // from the end of a wgmma to the end of the wait for it
    double branch_cycles = 0;   // from a condition to the branch, or wait, that uses it
    double jump_cycles = 0;     // more, in which the warp issues nothing
    double barrier_cycles = 0;  // from the last arrival
    double arrival_cycles = 0;  // for each warp that arrives
    double cluster_cycles = 0;  // to reach another block of the cluster
  } sm;

  // Rates are in bytes, unless they say otherwise.
  struct {
    double l1_cycles = 0;
    double l2_cycles = 0;           // of a hit on the near side
    double fabric_cycles = 0;       // more, to cross to the far side and back
    double dram_cycles = 0;         // more, for a miss
    double dram_jitter_cycles = 0;  // of those, the mean of the part that is random
    double dram_queue_cycles = 0;   // more of that part, when DRAM is fully busy
    double bulk_cycles = 0;         // more, for a bulk copy
    double fence_cycles = 0;        // after the writes before it are done
    double tag_rate = 0;            // lines that an SM's L1 looks up
    double lines_in_flight = 0;     // that an SM may have asked of L2
    double writes_in_flight = 0;    // likewise, lines written
    double sm_request_rate = 0;     // lines that an SM can ask of L2
    double pair_read_rate = 0;      // for two SMs together
    double sm_write_rate = 0;
    double slices = 0;      // of L2
    double slice_rate = 0;  // for each slice of L2
    double slice_write_rate = 0;
    double slice_request_rate = 0;    // lines, likewise
    double fabric_rate = 0;           // between the partitions, both ways together
    double partial_write_cycles = 0;  // of a slice, for each sector that is not written whole
    double atomic_cycles = 0;         // of a slice, for each sector
    double same_sector_cycles = 0;    // between atomics on the same sectors
    double dram_efficiency = 0;       // of the bus's rate, for reads
    double dram_write_efficiency = 0;
    double dram_turn_cycles = 0;  // of a channel, for each change between reading and writing
    double dram_row_cycles = 0;   // of a channel, for each row that it opens
  } memory;
};

struct TimingParameter {
  std::string_view key;  // in a profile
  double& (*in)(Timing&);
  double least;
  double most;
};

std::span<const TimingParameter> timing_parameters();

}  // namespace tilecheck::devices
