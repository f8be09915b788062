#include "sim/devices/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <numeric>

#include "sim/devices/table_reader.h"

namespace tilecheck::devices {
namespace {

struct BuiltIn {
  std::string_view name;
  std::string_view toml;
};

constexpr std::array built_in = {
#include "built_in.inc"
};

constexpr std::uint32_t format_version = 1;
constexpr std::uint32_t mib = 1U << 20;
constexpr std::uint64_t gib = std::uint64_t{1} << 30;
constexpr std::uint32_t max_sms = 4096;

// The lists whose length is still to be checked.
struct Dimensions {
  std::vector<std::uint32_t> block;
  std::vector<std::uint32_t> grid;
};

void read_version_and_base(TableReader& reader) {
  std::uint32_t version = 1;
  if (reader.has("version")) reader.read("version", version);
  reader.require(version <= format_version, "version", "the file is for a later tilecheck");
  if (!reader.has("base")) return;
  const auto* const base = std::ranges::find(built_in, reader.text("base"), &BuiltIn::name);
  reader.require(base != built_in.end(), "base",
                 fmt::format("must be one of {}", fmt::join(built_in_profiles(), ", ")));
  reader.fall_back_on(base->toml);
  // A built-in profile may have a base too.
  if (TableReader inner(base->toml, std::string(base->name)); inner.has("base")) {
    reader.fall_back_on(read_profile_text(inner.text("base")));
  }
}

Dimensions read_limits(TableReader& reader, Limits& limits) {
  // The executor's warps and clusters set the upper bounds.
  reader.read("limits.threads_per_block", limits.threads_per_block, 32, 1024);
  reader.read("limits.threads_per_sm", limits.threads_per_sm, 32, 8192);
  reader.read("limits.blocks_per_sm", limits.blocks_per_sm, 1, 256);
  reader.read("limits.portable_cluster_blocks", limits.portable_cluster_blocks, 1, 16);
  reader.read("limits.cluster_blocks", limits.cluster_blocks, 1, 16);
  reader.read("limits.clustered_blocks_per_sm", limits.clustered_blocks_per_sm, 1, 256);
  reader.read("limits.parameter_bytes", limits.parameter_bytes, 1, mib);
  reader.read("limits.constant_bytes", limits.constant_bytes);
  return {.block = reader.numbers("limits.block_dim", 1, 1024),
          .grid = reader.numbers("limits.grid_dim", 1, std::numeric_limits<std::int32_t>::max())};
}

void read_sm(TableReader& reader, Profile& device) {
  reader.read("registers.per_sm", device.registers.per_sm, 1, mib);
  reader.read("registers.per_block", device.registers.per_block, 1, mib);
  reader.read("registers.per_thread", device.registers.per_thread, 1, 1024);
  reader.read("registers.allocation_unit", device.registers.allocation_unit, 1, mib);
  reader.read("registers.partitions", device.registers.partitions, 1, 32);
  SharedMemory& shared = device.shared;
  reader.read("shared.bytes_per_sm", shared.bytes_per_sm, 1, mib);
  reader.read("shared.bytes_per_block", shared.bytes_per_block, 1, mib);
  reader.read("shared.bytes_per_block_opt_in", shared.bytes_per_block_opt_in, 1, mib);
  reader.read("shared.reserved_bytes_per_block", shared.reserved_bytes_per_block, 0, mib);
  reader.read("shared.allocation_unit", shared.allocation_unit, 1, mib);
  shared.carve_outs = reader.numbers("shared.carve_outs", 0, mib);
}

void read_memory(TableReader& reader, Profile& device) {
  reader.read("l1.bytes", device.l1.bytes, 1, 4 * mib);
  reader.read("l2.bytes", device.l2.bytes, mib / 16, gib);
  reader.read("l2.partitions", device.l2.partitions, 1, 2);
  reader.read("l2.fetch_bytes", device.l2.fetch_bytes, 32, 128);
  reader.read("l2.merged_requests", device.l2.merged_requests, 1, 32);
  reader.read("l2.open_requests", device.l2.open_requests, 1, 65536);
  reader.read("l2.victim_ways", device.l2.victim_ways, 1, 16);
  reader.read("l2.stray_percent", device.l2.stray_percent, 0, 100);
  reader.read("l2.cleaning_percent", device.l2.cleaning_percent, 0, 100);
  reader.read("l2.cleaned_ways", device.l2.cleaned_ways, 0, 16);
  reader.read("l2.early_percent", device.l2.early_percent, 0, 100);
  reader.read("l2.kept_dirty_percent", device.l2.kept_dirty_percent, 0, 100);
  reader.read("l2.dirty_ways", device.l2.dirty_ways, 0, 16);
  reader.read("l2.partial_ways", device.l2.partial_ways, 0, 16);
  reader.read("l2.written_copy_rank", device.l2.written_copy_rank, 0, 15);
  reader.read("l2.persisting_bytes", device.l2.persisting_bytes, 0);
  reader.read("l2.max_persisting_bytes", device.l2.max_persisting_bytes, 0);
  reader.read("l2.max_policy_window_bytes", device.l2.max_policy_window_bytes, 0);
  reader.read("dram.bytes", device.dram.bytes, mib, 512 * gib);
  reader.read("dram.clock_khz", device.dram.clock_khz);
  reader.read("dram.bus_bits", device.dram.bus_bits);
  reader.read("nsight.l2_hits", device.nsight.l2_hits, 0);
  reader.read("nsight.fabric_sectors", device.nsight.fabric_sectors, 0);
  reader.read("nsight.dirty_bytes", device.nsight.dirty_bytes, 0, 64 * mib);
}

void read_pacing(TableReader& reader, Pacing& pacing) {
  constexpr std::uint32_t longest = 10'000;
  reader.read("pacing.l1_cycles", pacing.l1_cycles, 0, longest);
  reader.read("pacing.l2_cycles", pacing.l2_cycles, 1, longest);
  reader.read("pacing.fabric_cycles", pacing.fabric_cycles, 0, longest);
  reader.read("pacing.dram_cycles", pacing.dram_cycles, 0, longest);
  reader.read("pacing.jitter_cycles", pacing.jitter_cycles, 0, longest);
  reader.read("pacing.youngest_percent", pacing.youngest_percent, 0, 1000);
  reader.read("pacing.oldest_first_percent", pacing.oldest_first_percent, 0, 100);
  reader.read("pacing.start_jitter_cycles", pacing.start_jitter_cycles, 0, longest);
  reader.read("pacing.jump_percent", pacing.jump_percent, 0, 100);
  reader.read("pacing.sm_bytes_per_cycle", pacing.sm_bytes_per_cycle, 1, mib);
  reader.read("pacing.l2_bytes_per_cycle", pacing.l2_bytes_per_cycle, 1, mib);
  reader.read("pacing.dram_bytes_per_cycle", pacing.dram_bytes_per_cycle, 1, mib);
  reader.read("pacing.tensor_products_per_cycle", pacing.tensor_products_per_cycle, 1, mib);
  reader.read("pacing.blocks_per_1000_cycles", pacing.blocks_per_1000_cycles, 1, mib);
}

void check_consistency(const TableReader& reader, const Profile& device) {
  const Limits& limits = device.limits;
  const SharedMemory& shared = device.shared;
  reader.require(!device.name.empty() && device.name.size() < 256, "name",
                 "must have 1 to 255 bytes");
  reader.require(device.gpc_sms.size() <= max_sms && device.sm_count() <= max_sms, "gpc_sms",
                 fmt::format("must add up to at most {}", max_sms));
  reader.require(limits.threads_per_block <= limits.threads_per_sm, "limits.threads_per_block",
                 "must not exceed limits.threads_per_sm");
  reader.require(limits.portable_cluster_blocks <= limits.cluster_blocks,
                 "limits.portable_cluster_blocks", "must not exceed limits.cluster_blocks");
  reader.require(device.registers.per_block <= device.registers.per_sm, "registers.per_block",
                 "must not exceed registers.per_sm");
  reader.require(shared.bytes_per_block <= shared.bytes_per_block_opt_in, "shared.bytes_per_block",
                 "must not exceed shared.bytes_per_block_opt_in");
  reader.require(
      shared.bytes_per_block_opt_in + shared.reserved_bytes_per_block <= shared.bytes_per_sm,
      "shared.bytes_per_block_opt_in", "must fit in shared.bytes_per_sm with the reserved bytes");
  reader.require(
      std::ranges::is_sorted(shared.carve_outs) && shared.carve_outs.back() == shared.bytes_per_sm,
      "shared.carve_outs", "must ascend to shared.bytes_per_sm");
  reader.require(device.l1.bytes > shared.bytes_per_sm, "l1.bytes",
                 "must exceed shared.bytes_per_sm, which is part of it");
  reader.require(std::has_single_bit(device.l2.fetch_bytes), "l2.fetch_bytes",
                 "must be 32, 64 or 128");
  reader.require(device.l2.max_persisting_bytes <= device.l2.bytes, "l2.max_persisting_bytes",
                 "must not exceed l2.bytes");
}

// Whole groups go first, so that the largest clusters still fit in those that stay.
void shrink(Profile& device, std::uint32_t sm_count) {
  if (sm_count > device.sm_count()) {
    throw ProfileError(fmt::format("cannot shrink {} to {} SMs: it has {}", device.name, sm_count,
                                   device.sm_count()));
  }
  for (std::uint32_t& sms : device.gpc_sms) {
    sms = std::min(sms, sm_count);
    sm_count -= sms;
  }
  std::erase(device.gpc_sms, 0);
}

}  // namespace

std::uint32_t Profile::sm_count() const { return std::reduce(gpc_sms.begin(), gpc_sms.end()); }

std::uint32_t Profile::gpc_count() const { return std::min<std::size_t>(gpcs, gpc_sms.size()); }

std::vector<std::string_view> built_in_profiles() {
  std::vector<std::string_view> names(built_in.size());
  std::ranges::transform(built_in, names.begin(), &BuiltIn::name);
  return names;
}

std::string read_profile_text(const std::string& device) {
  const auto* const found = std::ranges::find(built_in, device, &BuiltIn::name);
  if (found != built_in.end()) return std::string(found->toml);

  std::ifstream file(device, std::ios::binary);
  std::string text(mib / 16, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw ProfileError(fmt::format("{}: neither a readable file nor a built-in device ({})", device,
                                   fmt::join(built_in_profiles(), ", ")));
  }
  if (!file.eof()) throw ProfileError(device + ": too large for a device profile (over 64 KiB)");
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

Profile parse_profile(std::string_view toml, const std::string& file, std::uint32_t sm_count,
                      const Overrides& overrides) {
  TableReader reader(toml, file);
  read_version_and_base(reader);
  for (const auto& [key, value] : overrides) reader.override_with(key, value);
  Profile device;
  device.name = reader.text("name");
  reader.read("compute_major", device.compute_major, 1, 99);
  reader.read("compute_minor", device.compute_minor, 0, 9);
  reader.read("clock_khz", device.clock_khz);
  reader.read("copy_engines", device.copy_engines, 0, 64);
  device.gpc_sms = reader.numbers("gpc_sms", 1, max_sms);
  reader.read("gpcs", device.gpcs, 1, 64);
  const Dimensions dimensions = read_limits(reader, device.limits);
  read_sm(reader, device);
  read_memory(reader, device);
  read_pacing(reader, device.pacing);
  reader.read("plan.tile_edge", device.plan.tile_edge, 8, 1024);
  reader.read("plan.l2_gb_per_second", device.plan.l2_gb_per_second);
  reader.read("plan.tensor_tflops", device.plan.tensor_tflops, 0);
  for (const TimingParameter& parameter : timing_parameters()) {
    parameter.in(device.timing) =
        reader.real(std::string(parameter.key), parameter.least, parameter.most);
  }
  reader.check_keys();

  reader.require(dimensions.block.size() == 3, "limits.block_dim", "must have three values");
  reader.require(dimensions.grid.size() == 3, "limits.grid_dim", "must have three values");
  std::ranges::copy(dimensions.block, device.limits.block_dim.begin());
  std::ranges::copy(dimensions.grid, device.limits.grid_dim.begin());
  check_consistency(reader, device);
  if (sm_count != 0) shrink(device, sm_count);
  return device;
}

Profile load_profile(const std::string& device, std::uint32_t sm_count) {
  return parse_profile(read_profile_text(device), device, sm_count);
}

}  // namespace tilecheck::devices
