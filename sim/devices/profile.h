// A GPU, as data. docs/command-line.md gives the file format.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sim/devices/timing.h"

namespace tilecheck::devices {

struct Limits {
  std::uint32_t threads_per_block = 0;
  std::uint32_t threads_per_sm = 0;
  std::uint32_t blocks_per_sm = 0;
  std::array<std::uint32_t, 3> block_dim{};
  std::array<std::uint32_t, 3> grid_dim{};
  std::uint32_t portable_cluster_blocks = 0;
  std::uint32_t cluster_blocks = 0;  // for kernels that allow non-portable sizes
  std::uint32_t clustered_blocks_per_sm = 0;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t constant_bytes = 0;
};

struct Registers {
  std::uint32_t per_sm = 0;
  std::uint32_t per_block = 0;
  std::uint32_t per_thread = 0;
  std::uint32_t allocation_unit = 0;  // a warp's registers are rounded up to this
  std::uint32_t partitions = 0;       // a warp's registers all lie in one
};

struct SharedMemory {
  std::uint32_t bytes_per_sm = 0;
  std::uint32_t bytes_per_block = 0;
  std::uint32_t bytes_per_block_opt_in = 0;
  std::uint32_t reserved_bytes_per_block = 0;
  std::uint32_t allocation_unit = 0;
  std::vector<std::uint32_t> carve_outs;  // what it can take from L1, in bytes, ascending
};

struct L1Cache {
  std::uint32_t bytes = 0;  // shared memory's carve-out included
};

struct L2Cache {
  std::uint64_t bytes = 0;
  std::uint32_t partitions = 0;
  std::uint32_t fetch_bytes = 0;
  std::uint32_t merged_requests = 0;  // how many SMs of a GPC can share one read
  std::uint32_t open_requests = 0;    // how many reads a GPC remembers for that
  // A set has 16 ways.
  std::uint32_t stray_percent = 0;       // of the lines get a set at random, not the next in turn
  std::uint32_t victim_ways = 0;         // the victim is any of this many oldest clean lines
  std::uint32_t cleaning_percent = 0;    // the chance that a dirty line before it is written back
  std::uint32_t cleaned_ways = 0;        // a hit writes back a dirty line among this many oldest
  std::uint32_t dirty_ways = 0;          // with more dirty lines, the oldest is written back
  std::uint32_t early_percent = 0;       // the chance of that, at a write, with just that many
  std::uint32_t partial_ways = 0;        // with more partly written lines, the oldest is completed
  std::uint32_t kept_dirty_percent = 0;  // the chance that it is not written back at once
  std::uint32_t written_copy_rank = 0;   // how old the copy that a far write leaves starts out
  std::uint64_t persisting_bytes = 0;    // until the program sets cudaLimitPersistingL2CacheSize
  std::uint64_t max_persisting_bytes = 0;
  std::uint64_t max_policy_window_bytes = 0;
};

struct Dram {
  std::uint64_t bytes = 0;
  std::uint32_t clock_khz = 0;
  std::uint32_t bus_bits = 0;

  // At its peak, with two transfers a cycle.
  [[nodiscard]] double bytes_per_second() const { return 2e3 * clock_khz * bus_bits / 8; }
};

// Rough speeds, which decide in what order the warps' accesses reach the caches.
struct Pacing {
  std::uint32_t l1_cycles = 0;
  // A load that misses L1 takes the first of these, and the others if it goes that far.
  std::uint32_t l2_cycles = 0;
  std::uint32_t fabric_cycles = 0;
  std::uint32_t dram_cycles = 0;
  std::uint32_t jitter_cycles = 0;         // and up to this many more, at random
  std::uint32_t youngest_percent = 0;      // and so much longer, for the last warp to get its place
  std::uint32_t oldest_first_percent = 0;  // how often an SM's oldest block goes ahead in a pipe
  std::uint32_t sm_bytes_per_cycle = 0;
  std::uint32_t l2_bytes_per_cycle = 0;
  std::uint32_t dram_bytes_per_cycle = 0;
  std::uint32_t tensor_products_per_cycle = 0;  // of one SM, in 16 bits
  std::uint32_t blocks_per_1000_cycles = 0;
  std::uint32_t start_jitter_cycles = 0;
  std::uint32_t jump_percent = 0;  // the chance that a later block goes to any SM, not the next
};

// What Nsight Compute measures of itself in every launch.
struct NsightOverhead {
  std::uint32_t l2_hits = 0;
  std::uint32_t fabric_sectors = 0;
  std::uint32_t dirty_bytes = 0;  // that it leaves in L2 when it empties the caches
};

// For the analytic model of `tilecheck plan`.
struct PlanRates {
  std::uint32_t tile_edge = 0;  // in elements of the result
  std::uint32_t l2_gb_per_second = 0;
  std::uint32_t tensor_tflops = 0;  // dense, on 16 bits; 0 if unknown
};

struct Profile {
  std::string name;  // as cudaDeviceProp has it
  std::uint32_t compute_major = 0;
  std::uint32_t compute_minor = 0;
  std::uint32_t clock_khz = 0;
  std::uint32_t copy_engines = 0;
  std::vector<std::uint32_t> gpc_sms;  // the SMs in each group; a cluster lies within one group
  std::uint32_t gpcs = 1;              // any further groups are pieces of the last GPC
  Limits limits;
  Registers registers;
  SharedMemory shared;
  L1Cache l1;
  L2Cache l2;
  Dram dram;
  Pacing pacing;
  NsightOverhead nsight;
  PlanRates plan;
  Timing timing;

  [[nodiscard]] std::uint32_t sm_count() const;
  [[nodiscard]] std::uint32_t gpc_count() const;
};

// Its message names the file, the line and the key.
class ProfileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::vector<std::string_view> built_in_profiles();

// `device` is the name of a built-in profile, or a path. A nonzero `sm_count` shrinks the device to
// that many SMs, and leaves its caches as they are. Throws ProfileError.
Profile load_profile(const std::string& device, std::uint32_t sm_count = 0);

// Of a built-in profile, or of a file. Throws ProfileError.
std::string read_profile_text(const std::string& device);

// Values in TOML, by dotted key, that replace a profile's own.
using Overrides = std::map<std::string, std::string>;

// `file` is only for messages. Throws ProfileError.
Profile parse_profile(std::string_view toml, const std::string& file, std::uint32_t sm_count = 0,
                      const Overrides& overrides = {});

}  // namespace tilecheck::devices
