#include "sim/check/races/conflict.h"

#include <algorithm>
#include <tuple>

namespace tilecheck::check::races {
namespace {

auto key_of(const CellFormat& format, const Conflict& conflict) {
  const LaunchRecord* earlier = conflict.earlier_launch;
  return std::tuple(
      format.site(conflict.cell), conflict.cause,
      earlier != nullptr ? earlier->format.site(conflict.earlier) : 0,
      earlier != nullptr ? earlier->kernel.get() : nullptr,
      conflict.earlier_transfer != nullptr ? conflict.earlier_transfer->call.data() : nullptr);
}

}  // namespace

void ConflictLog::add(const CellFormat& format, const Conflict& conflict) {
  const auto known =
      std::ranges::find(conflicts_, key_of(format, conflict),
                        [&](const Conflict& other) { return key_of(format, other); });
  if (known == conflicts_.end()) return conflicts_.push_back(conflict);
  const bool is_counted =
      conflict.access_number != 0 && known->access_number == conflict.access_number;
  const std::uint64_t count = known->count + (is_counted ? 0 : conflict.count);
  if (conflict.distance > known->distance) *known = conflict;
  known->count = count;
  known->access_number = conflict.access_number;
}

void ConflictLog::absorb(const CellFormat& format, ConflictLog& other) {
  for (Conflict& conflict : other.conflicts_) {
    conflict.access_number = 0;
    add(format, conflict);
  }
  other.conflicts_.clear();
}

}  // namespace tilecheck::check::races
