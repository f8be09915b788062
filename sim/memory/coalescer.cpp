#include "sim/memory/coalescer.h"

#include <bit>

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using events::LaneMask;

class Gatherer {
 public:
  Gatherer(std::vector<LineRequest>& requests, bool bytes_may_overlap)
      : requests_(requests), bytes_may_overlap_(bytes_may_overlap) {
    requests.clear();
  }

  void add(const LineRequest& request) {
    // Most accesses ascend or are scattered widely, and then no search is needed.
    const std::uint64_t mark = std::uint64_t{1} << (request.address * 0x9E3779B97F4A7C15 >> 58);
    if (request.address <= highest_ && (seen_ & mark) != 0) {
      for (auto other = requests_.rbegin(); other != requests_.rend(); ++other) {
        if (other->address != request.address) continue;
        if (!bytes_may_overlap_ && other->bytes.overlaps(request.bytes)) continue;
        other->bytes |= request.bytes;
        return;
      }
    }
    highest_ = std::max(highest_, request.address);
    seen_ |= mark;
    requests_.push_back(request);
  }

 private:
  std::vector<LineRequest>& requests_;
  bool bytes_may_overlap_;
  std::uint64_t highest_ = 0;
  std::uint64_t seen_ = 0;  // a bit for each hash of an address
};

}  // namespace

void coalesce(const events::Access& access, std::vector<LineRequest>& requests) {
  const bool atomic =
      access.mode.kind == AccessKind::atomic || access.mode.kind == AccessKind::reduction;
  Gatherer gatherer(requests, !atomic);
  for (LaneMask left = access.lanes; left != 0; left &= left - 1) {
    for_each_line(access.address(std::countr_zero(left)), access.bytes,
                  [&](const LineRequest& request) { gatherer.add(request); });
  }
}

void coalesce_local(const events::Access& access, std::uint64_t base, std::uint64_t word_stride,
                    std::vector<LineRequest>& requests) {
  constexpr unsigned word_bytes = line_bytes / events::warp_size;
  Gatherer gatherer(requests, true);
  for (unsigned done = 0; done < access.bytes; done += word_bytes) {
    for (LaneMask left = access.lanes; left != 0; left &= left - 1) {
      const unsigned lane = std::countr_zero(left);
      const std::uint64_t offset = access.address(lane) + done;
      const unsigned in_word = offset % word_bytes;
      gatherer.add({.address = base + offset / word_bytes * word_stride,
                    .bytes = {lane * word_bytes + in_word,
                              std::min(access.bytes - done, word_bytes - in_word)}});
    }
  }
}

}  // namespace tilecheck::memory
