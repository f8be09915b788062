#include "sim/memory/requests.h"

#include "sim/memory/banks.h"

namespace tilecheck::memory {
namespace {

using stream::Pattern;

// The result may point to `addresses`.
events::Access expand(const stream::BlockStream& block, const Pattern& pattern, std::uint64_t start,
                      stream::Scatter& addresses) {
  events::Access access{.site = pattern.site,
                        .lanes = pattern.lanes,
                        .space = pattern.space,
                        .mode = pattern.mode,
                        .bytes = pattern.bytes,
                        .base = start,
                        .stride = pattern.stride};
  if (pattern.scatter != Pattern::strided) {
    addresses = block.scatters[pattern.scatter];
    for (std::uint64_t& address : addresses) address += start;
    access.scattered = addresses.data();
  }
  return access;
}

}  // namespace

void line_requests(const stream::BlockStream& block, const Pattern& pattern, std::uint64_t start,
                   LocalPlace local, std::vector<LineRequest>& requests) {
  if (pattern.is_bulk()) {
    requests.clear();
    for (std::int64_t row = 0; row < pattern.rows; ++row) {
      for_each_line(start + row * pattern.stride, pattern.bytes,
                    [&](const LineRequest& request) { requests.push_back(request); });
    }
    return;
  }
  stream::Scatter addresses;
  const events::Access access = expand(block, pattern, start, addresses);
  if (pattern.space != events::Space::local) return coalesce(access, requests);
  // Word w of every resident warp lies before word w + 1 of any, so small frames stay dense.
  coalesce_local(access, local_memory + std::uint64_t{local.warp} * line_bytes,
                 std::uint64_t{local.resident_warps} * line_bytes, requests);
}

SharedPasses shared_passes(const stream::BlockStream& block, const Pattern& pattern,
                           unsigned merged) {
  if (merged == 0 || pattern.space != events::Space::shared) return {};
  if (pattern.is_bulk()) return {.passes = (pattern.rows * pattern.bytes - 1) / line_bytes + 1};
  stream::Scatter addresses;
  events::Access access = expand(block, pattern, pattern.origin, addresses);
  access.bytes *= merged;
  const unsigned conflicts = bank_conflicts(access);
  return {.passes = least_passes(access) + conflicts, .conflicts = conflicts};
}

}  // namespace tilecheck::memory
