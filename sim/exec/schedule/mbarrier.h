// The state of an mbarrier, and which places in a block's shared memory hold one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace tilecheck::exec {

// Lives in its 8 bytes of shared memory, in the H100's encoding: the three counts negated, the
// expected arrivals from bit 1, the bytes from bit 21 and the pending arrivals from bit 43, and the
// phase's parity in bit 63. A state token is the same word.
struct Mbarrier {
  static constexpr std::int64_t most = (1 << 20) - 1;  // of any count

  std::int64_t expected = 0;
  std::int64_t pending = 0;
  std::int64_t bytes = 0;  // the tx-count; negative when data lands before it is expected
  bool parity = false;     // of the current phase

  static constexpr Mbarrier unpack(std::uint64_t word) {
    return {.expected = static_cast<std::int64_t>(-(word >> 1) & most),
            .pending = static_cast<std::int64_t>(-(word >> 43) & most),
            .bytes = -(static_cast<std::int64_t>(word << 22) >> 43),
            .parity = word >> 63 != 0};
  }
  static Mbarrier at(const std::byte* memory) {
    std::uint64_t word = 0;
    std::memcpy(&word, memory, sizeof word);
    return unpack(word);
  }
  [[nodiscard]] constexpr std::uint64_t pack() const {
    const auto negated = [](std::int64_t count, std::int64_t mask) {
      return static_cast<std::uint64_t>(-count & mask);
    };
    return negated(expected, most) << 1 | negated(bytes, 2 * most + 1) << 21 |
           negated(pending, most) << 43 | std::uint64_t{parity} << 63;
  }

  // Starts the next phase if nothing is outstanding, and returns whether it did.
  constexpr bool complete_phase_if_due() {
    if (pending != 0 || bytes != 0) return false;
    pending = expected;
    parity = !parity;
    return true;
  }

  bool operator==(const Mbarrier&) const = default;
};

class MbarrierTable {
 public:
  enum class Status : std::uint8_t { never_initialized, live, invalidated };

  void clear() { statuses_.clear(); }
  // By offset in the block's shared memory.
  [[nodiscard]] Status status(std::uint32_t offset) const {
    return offset / 8 < statuses_.size() ? statuses_[offset / 8] : Status::never_initialized;
  }
  void set_status(std::uint32_t offset, Status status) {
    if (offset / 8 >= statuses_.size()) statuses_.resize(offset / 8 + 1);
    statuses_[offset / 8] = status;
  }

 private:
  std::vector<Status> statuses_;
};

}  // namespace tilecheck::exec
