// What is known of a value beside its bits: which of them are undefined, and why.
#pragma once

#include <cstdint>

namespace tilecheck::exec::undefined {

// In ascending order of harm. Where two meet, the worse one stays.
enum class Grade : std::uint8_t {
  // A copy of bytes that were never written, or of a struct's padding. The host may have it.
  unwritten,
  // A copy of an unwritten register, or of unwritten shared or local memory.
  stray,
  computed,
  skipped,  // comes from a matrix product that was left out
};

// Fresh memory has the empty tag, until an instruction reads it and so becomes its origin.
class Tag {
 public:
  Tag() = default;
  Tag(std::uint32_t origin, Grade grade) : bits_(origin << 2 | static_cast<std::uint32_t>(grade)) {}

  // Its index in the OriginTable.
  [[nodiscard]] std::uint32_t origin() const { return bits_ >> 2; }
  [[nodiscard]] Grade grade() const { return static_cast<Grade>(bits_ & 3); }
  [[nodiscard]] bool is_tainted() const { return grade() != Grade::unwritten; }
  [[nodiscard]] Tag computed() const {
    return grade() < Grade::computed ? Tag(origin(), Grade::computed) : *this;
  }
  bool operator==(const Tag&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

inline constexpr std::uint64_t all_bits = ~std::uint64_t{0};

constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? all_bits : (std::uint64_t{1} << count) - 1;
}

// Of one lane's register, or of up to eight bytes of memory.
struct Shadow {
  std::uint64_t bits = 0;  // that are undefined
  Tag tag{};

  explicit operator bool() const { return bits != 0; }
  bool operator==(const Shadow&) const = default;

  // Of equal grades the earlier tag stays, so that no report depends on how origins are numbered.
  Shadow& operator|=(const Shadow& other) {
    if (other && (bits == 0 || other.tag.grade() > tag.grade())) tag = other.tag;
    bits |= other.bits;
    return *this;
  }
  // The `width` bits from bit `from` on, moved to bit `to`.
  [[nodiscard]] Shadow field(unsigned from, unsigned width, unsigned to = 0) const {
    return {(bits >> from & low_bits(width)) << to, tag};
  }
  // What arithmetic makes of it: if any bit is undefined, all of `result` are.
  [[nodiscard]] Shadow spread(std::uint64_t result = all_bits) const {
    return bits != 0 ? Shadow{result, tag.computed()} : Shadow{};
  }
};

}  // namespace tilecheck::exec::undefined
