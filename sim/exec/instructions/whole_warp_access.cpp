#include "sim/exec/instructions/whole_warp_access.h"

#include <algorithm>
#include <cstring>

#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/cache_policy.h"

namespace tilecheck::exec {

std::byte* find_bounded_bytes(const Warp& warp, std::uint64_t address, std::uint32_t bytes,
                              bool writes) {
  const Window window = global_memory_near(warp, address, writes);
  return window.holds(address, bytes) ? window.at(address, 0) : nullptr;
}

[[gnu::always_inline]] static inline void emit(const Step& step, std::uint64_t first,
                                               std::int64_t stride, const std::uint64_t* scattered,
                                               const events::StoredData* stored) {
  const auto& request = step.details<AccessRequest>();
  events::Access access{step.op.site, step.warp.index, all_lanes, events::Space::shared,
                        request.mode, request.bytes,   first,     stride,
                        scattered,    stored};
  if (!is_narrow(request.space)) {
    const bool is_constant = step.warp.memory->nearest(first)->kind == RegionKind::constant;
    access.space = is_constant ? events::Space::constant : events::Space::global;
    if (request.policy_operand != 0) access.mode = with_policy(request, step, first).mode;
  }
  step.warp.observer->on_access(access);
}

void emit_whole(const Step& step, std::uint64_t first, std::int64_t stride,
                const std::uint64_t* scattered, const events::StoredData* stored) {
  emit(step, first, stride, scattered, stored);
}

const Op* emit_load(const Op* op, Warp& warp, std::byte* registers, std::uint64_t first,
                    std::int64_t stride) {
  emit({*op, warp, registers, all_lanes}, first, stride, nullptr, nullptr);
  return run_next(op, warp, registers, all_lanes);
}

bool StoredRegisters::changes_memory(unsigned lane) const {
  const auto& request = step_.details<AccessRequest>();
  const std::uint64_t address =
      is_narrow(request.space)
          ? static_cast<std::uint32_t>(step_.get<std::uint32_t>(0, lane) + step_.op.immediate)
          : step_.get<std::uint64_t>(0, lane) + step_.op.immediate;
  const std::byte* host =
      window_near(step_.warp, request.space, lane, address, true).at(address, lane);
  return std::memcmp(host, bytes_in(lane).data(), request.bytes) != 0;
}

std::array<std::byte, 16> StoredRegisters::bytes_in(unsigned lane) const {
  const std::size_t size = step_.details<AccessRequest>().bytes / count_;
  std::array<std::byte, 16> bytes{};
  for (unsigned i = 0; i < count_; ++i) {
    std::memcpy(&bytes[i * size],
                step_.in<std::byte>(i + 1) + lane * std::max<std::size_t>(size, 4), size);
  }
  return bytes;
}

}  // namespace tilecheck::exec
