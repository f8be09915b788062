#include "sim/exec/decode/special_registers.h"

#include <algorithm>

#include "sim/exec/schedule/block.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

using events::Dim3;
using Context = const ThreadContext&;
using Bits = std::uint64_t;
using enum Varies;

constexpr std::uint32_t warps_per_sm = 64;
constexpr std::uint32_t shared_allocation_unit = 128;

Dim3 tid(Context c) { return coordinates_of(c.thread, c.launch.shape().block); }
Dim3 ntid(Context c) { return c.launch.shape().block; }
Dim3 ctaid(Context c) { return c.block->id.index; }
Dim3 nctaid(Context c) { return c.launch.shape().grid; }
Dim3 cluster_nctaid(Context c) { return c.launch.shape().cluster; }
Dim3 cluster_ctaid(Context c) { return coordinates_of(c.block->rank, cluster_nctaid(c)); }
Dim3 nclusterid(Context c) { return c.launch.shape().cluster_grid(); }
Dim3 clusterid(Context c) {
  return coordinates_of(c.block->id.ordinal / cluster_nctaid(c).count(), nclusterid(c));
}

template <auto Vector, auto Axis>
Bits component(Context c) {
  return Vector(c).*Axis;
}

Bits own_lane(Context c) { return lane_bit(c.thread % warp_size); }
Bits lower_lanes(Context c) { return own_lane(c) - 1; }
Bits total_shared(Context c) { return round_up(c.block->shared_bytes, shared_allocation_unit); }

#define TILECHECK_VECTOR_REGISTER(name, varies)              \
  {"%" #name ".x", varies, component<name, &Dim3::x>},       \
      {"%" #name ".y", varies, component<name, &Dim3::y>}, { \
    "%" #name ".z", varies, component<name, &Dim3::z>        \
  }

constexpr SpecialRegister table[] = {
    TILECHECK_VECTOR_REGISTER(tid, by_thread),
    TILECHECK_VECTOR_REGISTER(ntid, by_launch),
    TILECHECK_VECTOR_REGISTER(ctaid, by_block),
    TILECHECK_VECTOR_REGISTER(nctaid, by_launch),
    TILECHECK_VECTOR_REGISTER(clusterid, by_block),
    TILECHECK_VECTOR_REGISTER(nclusterid, by_launch),
    TILECHECK_VECTOR_REGISTER(cluster_ctaid, by_thread),
    TILECHECK_VECTOR_REGISTER(cluster_nctaid, by_launch),
    {"%cluster_ctarank", by_thread, [](Context c) -> Bits { return c.block->rank; }},
    {"%cluster_nctarank", by_launch, [](Context c) -> Bits { return cluster_nctaid(c).count(); }},
    {"%is_explicit_cluster", by_launch,
     [](Context c) -> Bits { return c.launch.config.explicit_cluster; }, Storage::predicate},
    {"%laneid", by_thread, [](Context c) -> Bits { return c.thread % warp_size; }},
    {"%warpid", by_thread, [](Context c) -> Bits { return c.thread / warp_size; }},
    {"%nwarpid", by_launch, [](Context) -> Bits { return warps_per_sm; }},
    {"%smid", by_block,
     [](Context c) -> Bits { return c.block->id.ordinal % c.launch.shape().sm_count; }},
    {"%nsmid", by_launch, [](Context c) -> Bits { return c.launch.shape().sm_count; }},
    {"%gridid", by_launch, [](Context c) -> Bits { return c.launch.config.grid_id; },
     Storage::doubleword},
    {"%lanemask_eq", by_thread, own_lane},
    {"%lanemask_lt", by_thread, lower_lanes},
    {"%lanemask_le", by_thread, [](Context c) { return lower_lanes(c) | own_lane(c); }},
    {"%lanemask_ge", by_thread, [](Context c) { return ~lower_lanes(c); }},
    {"%lanemask_gt", by_thread, [](Context c) { return ~(lower_lanes(c) | own_lane(c)); }},
    {"%dynamic_smem_size", by_launch,
     [](Context c) -> Bits { return c.launch.shape().dynamic_shared_bytes; }},
    {"%total_smem_size", by_thread, total_shared},
    {"%aggr_smem_size", by_thread, [](Context c) { return total_shared(c) + first_shared_offset; }},
    // Cooperative groups find the grid's barrier through these two.
    {"%envreg1", by_launch, [](Context c) -> Bits { return c.launch.grid_workspace >> 32; }},
    {"%envreg2", by_launch, [](Context c) -> Bits { return c.launch.grid_workspace; }},
    {group_scratch_register, by_launch, [](Context) -> Bits { return group_scratch_offset; }},
    {shared_start_register, by_thread, [](Context c) -> Bits { return c.block->shared_start; }},
    {parameters_register, by_launch, [](Context c) { return c.launch.parameter_address; },
     Storage::doubleword},
};

}  // namespace

std::span<const SpecialRegister> special_registers() { return table; }

std::optional<std::uint32_t> find_special_register(std::string_view name) {
  const auto* found = std::ranges::find(table, name, &SpecialRegister::name);
  if (found == std::end(table)) return std::nullopt;
  return static_cast<std::uint32_t>(found - table);
}

}  // namespace tilecheck::exec
