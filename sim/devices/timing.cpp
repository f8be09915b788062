#include "sim/devices/timing.h"

namespace tilecheck::devices {
namespace {

struct Range {
  double least;
  double most;
};

constexpr Range cycles{0, 1e6};
constexpr Range rate{0.01, 1e6};
constexpr Range count{1, 65536};
constexpr Range fraction{0, 1};
constexpr Range share{0.01, 1};

#define PARAMETER(member, range) \
  {#member, [](Timing& all) -> double& { return all.member; }, (range).least, (range).most}

constexpr TimingParameter parameters[] = {
    PARAMETER(launch.cycles, cycles),
    PARAMETER(launch.first_access_cycles, cycles),
    PARAMETER(launch.fetch_cycles, cycles),
    PARAMETER(launch.dispatch_cycles, cycles),
    PARAMETER(launch.block_cycles, cycles),
    PARAMETER(launch.warp_cycles, cycles),
    PARAMETER(sm.issue_rate, rate),
    PARAMETER(sm.fp32_rate, rate),
    PARAMETER(sm.multiply_rate, rate),
    PARAMETER(sm.integer_rate, rate),
    PARAMETER(sm.fp64_rate, rate),
    PARAMETER(sm.special_rate, rate),
    PARAMETER(sm.shuffle_rate, rate),
    PARAMETER(sm.tensor_rate, rate),
    PARAMETER(sm.matrix_rate, rate),
    PARAMETER(sm.shared_rate, rate),
    PARAMETER(sm.tensor_slowdown, fraction),
    PARAMETER(sm.overlap, fraction),
    PARAMETER(sm.arithmetic_cycles, cycles),
    PARAMETER(sm.fp64_cycles, cycles),
    PARAMETER(sm.special_cycles, cycles),
    PARAMETER(sm.shuffle_cycles, cycles),
    PARAMETER(sm.shared_cycles, cycles),
    PARAMETER(sm.tensor_cycles, cycles),
    PARAMETER(sm.matrix_cycles, cycles),
    PARAMETER(sm.branch_cycles, cycles),
    PARAMETER(sm.jump_cycles, cycles),
    PARAMETER(sm.barrier_cycles, cycles),
    PARAMETER(sm.arrival_cycles, cycles),
    PARAMETER(sm.cluster_cycles, cycles),
    PARAMETER(memory.l1_cycles, cycles),
    PARAMETER(memory.l2_cycles, cycles),
    PARAMETER(memory.fabric_cycles, cycles),
    PARAMETER(memory.dram_cycles, cycles),
    PARAMETER(memory.dram_jitter_cycles, cycles),
    PARAMETER(memory.dram_queue_cycles, cycles),
    PARAMETER(memory.bulk_cycles, cycles),
    PARAMETER(memory.fence_cycles, cycles),
    PARAMETER(memory.tag_rate, rate),
    PARAMETER(memory.lines_in_flight, count),
    PARAMETER(memory.writes_in_flight, count),
    PARAMETER(memory.sm_request_rate, rate),
    PARAMETER(memory.pair_read_rate, rate),
    PARAMETER(memory.sm_write_rate, rate),
    PARAMETER(memory.slices, count),
    PARAMETER(memory.slice_rate, rate),
    PARAMETER(memory.slice_write_rate, rate),
    PARAMETER(memory.slice_request_rate, rate),
    PARAMETER(memory.fabric_rate, rate),
    PARAMETER(memory.partial_write_cycles, cycles),
    PARAMETER(memory.atomic_cycles, cycles),
    PARAMETER(memory.same_sector_cycles, cycles),
    PARAMETER(memory.dram_efficiency, share),
    PARAMETER(memory.dram_write_efficiency, share),
    PARAMETER(memory.dram_turn_cycles, cycles),
    PARAMETER(memory.dram_row_cycles, cycles),
};

}  // namespace

std::span<const TimingParameter> timing_parameters() { return parameters; }

}  // namespace tilecheck::devices
