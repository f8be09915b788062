// The units that caches work in: lines of 128 bytes, in four sectors.
#pragma once

#include <bit>
#include <cstdint>

namespace tilecheck::memory {

inline constexpr unsigned line_bytes = 128;
inline constexpr unsigned sector_bytes = 32;
inline constexpr unsigned line_sectors = line_bytes / sector_bytes;

// Where the warps' stacks start. No allocation lies this high.
inline constexpr std::uint64_t local_memory = std::uint64_t{0xFF} << 56;

// A physical address, in lines.
enum class Line : std::uint32_t {};

using SectorMask = std::uint32_t;
inline constexpr SectorMask all_sectors = 0xF;

constexpr unsigned count_sectors(SectorMask sectors) {
  return 0x4332'3221'3221'2110 >> (4 * sectors) & 0xF;  // the build cannot assume popcnt
}

// Some of the bytes of one line.
class ByteMask {
 public:
  constexpr ByteMask() = default;
  // Needs count > 0 and first + count <= line_bytes.
  constexpr ByteMask(unsigned first, unsigned count)
      : bits_(~Bits{0} >> (line_bytes - count) << first) {}

  constexpr ByteMask& operator|=(ByteMask other) {
    bits_ |= other.bits_;
    return *this;
  }
  [[nodiscard]] constexpr bool overlaps(ByteMask other) const { return (bits_ & other.bits_) != 0; }
  [[nodiscard]] constexpr bool is_full() const { return bits_ == ~Bits{0}; }
  [[nodiscard]] constexpr SectorMask touched_sectors() const { return nonzero_sectors(bits_); }
  [[nodiscard]] constexpr SectorMask whole_sectors() const {
    return nonzero_sectors(~bits_) ^ all_sectors;
  }
  [[nodiscard]] constexpr unsigned first_byte() const {
    const auto low = static_cast<std::uint64_t>(bits_);
    return low != 0 ? std::countr_zero(low)
                    : 64 + std::countr_zero(static_cast<std::uint64_t>(bits_ >> 64));
  }

 private:
  using Bits = unsigned __int128;

  static constexpr SectorMask nonzero_sectors(Bits bits) {
    const auto nonzero = [bits](unsigned i) {
      return static_cast<unsigned>(static_cast<std::uint32_t>(bits >> (i * sector_bytes)) != 0)
             << i;
    };
    return nonzero(0) | nonzero(1) | nonzero(2) | nonzero(3);
  }

  Bits bits_ = 0;
};

}  // namespace tilecheck::memory
