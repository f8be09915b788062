// What each warp of one block did, in program order and with no notion of time.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/access.h"
#include "sim/events/launch.h"

namespace tilecheck::stream {

// All of an access but where it starts, so that a loop's accesses share one.
struct Pattern {
  static constexpr std::uint32_t strided = ~0U;

  events::SiteId site = 0;
  events::Space space = events::Space::global;
  bool is_remote = false;  // in the shared memory of another block of the cluster
  events::AccessMode mode;
  events::LaneMask lanes = 0;  // none for a bulk access
  std::uint32_t rows = 0;      // of a bulk access
  std::uint32_t bytes = 0;     // of each lane or row
  // Where lane i or row i lies from the start: i * stride, or in BlockStream::scatters[scatter].
  std::uint32_t scatter = strided;
  std::int64_t stride = 0;
  std::uint64_t origin = 0;  // steps give their start from here

  [[nodiscard]] bool is_bulk() const { return lanes == 0; }
  [[nodiscard]] bool is_on_chip() const {
    return space == events::Space::shared || space == events::Space::constant;
  }
  bool operator==(const Pattern&) const = default;
};

using Scatter = std::array<std::uint64_t, events::warp_size>;

// Accesses to shared or constant memory that a warp makes one after the other: those of an earlier
// run, and then one more. They are of one stage, and either all asynchronous or none. A bulk access
// is a run by itself. Only their banks matter, so their origins keep only their alignment.
struct Run {
  static constexpr std::uint32_t none = ~0U;

  std::uint32_t before = none;
  std::uint32_t pattern = 0;

  bool operator==(const Run&) const = default;
};

inline constexpr std::uint32_t most_flags = 1U << 20;  // of one launch

// A meeting is one use of a barrier, or one phase of an mbarrier or of a cluster's barrier. A flag
// is a word of global memory that threads write and poll with atomic or volatile accesses.
struct Step {
  // Traces hold these numbers.
  enum class Kind : std::uint8_t {
    on_chip_access,    // `index` is a Run
    stretch,           // enters Code::stretches[index], whose accesses are the steps that follow
    arrival_and_wait,  // at the block's own meeting `index`
    commit,            // closes a group of the Completion `index`
    fence,             // waits until earlier writes are seen in the Scope `index`
    flag_write,        // the access before it wrote the launch's flag `index`

    access = 8,  // `index` is a pattern in global or local memory, and `operand` an offset
    // For these four, `index` is a meeting of the block whose rank in the cluster is `operand`.
    arrival,
    delivery,        // arrives once the warp's latest bulk copy has landed
    copies_arrival,  // arrives once all of the warp's cp.async have
    wait,
    group_wait,  // for all but the newest `operand` groups of the Completion `index`
    flag_wait,   // until flag `index` has been written `operand` times
  };

  Kind kind = Kind::access;
  std::uint32_t index = 0;
  std::int32_t operand = 0;

  [[nodiscard]] bool has_operand() const { return kind >= Kind::access; }
  [[nodiscard]] bool is_access() const {
    return kind == Kind::access || kind == Kind::on_chip_access;
  }
  [[nodiscard]] bool arrives() const {
    return kind == Kind::arrival_and_wait ||
           (kind >= Kind::arrival && kind <= Kind::copies_arrival);
  }
  bool operator==(const Step&) const = default;
};

// Four bytes a step, and four more for an operand.
class WarpStream {
 public:
  using Position = std::size_t;
  static constexpr unsigned kind_bits = 4;
  static constexpr Position words_with_operand = 2;
  static constexpr std::uint32_t index_limit = 1U << (32 - kind_bits);

  static std::uint32_t first_word(Step::Kind kind, std::uint32_t index) {
    return index << kind_bits | static_cast<std::uint32_t>(kind);
  }
  // Moves `next` to the following step.
  static Step unpack(const std::uint32_t*& next) {
    const std::uint32_t word = *next++;
    Step step{.kind = static_cast<Step::Kind>(word % (1U << kind_bits)),
              .index = word >> kind_bits};
    if (step.has_operand()) step.operand = static_cast<std::int32_t>(*next++);
    return step;
  }

  void push(Step step) {
    words_.push_back(first_word(step.kind, step.index));
    if (step.has_operand()) words_.push_back(static_cast<std::uint32_t>(step.operand));
  }

  // Moves `position`, which starts at 0, to the next step.
  Step read(Position& position) const {
    const std::uint32_t* next = &words_[position];
    const Step step = unpack(next);
    position = next - words_.data();
    return step;
  }

  [[nodiscard]] std::span<const std::uint32_t> words() const { return words_; }
  // For the caller to fill with whole steps.
  std::span<std::uint32_t> replace_words(std::size_t count) {
    words_.resize(count);
    return words_;
  }
  [[nodiscard]] Position end() const { return words_.size(); }
  // Drops the steps from `position` on.
  void truncate(Position position) { words_.resize(position); }
  void clear() { words_.clear(); }
  bool operator==(const WarpStream&) const = default;

 private:
  std::vector<std::uint32_t> words_;
};

struct BlockStream {
  events::BlockId block;
  std::vector<Pattern> patterns;
  std::vector<Scatter> scatters;
  std::vector<Run> runs;
  std::vector<std::uint32_t> meetings;  // how many arrivals, from its whole cluster, complete each
  std::vector<WarpStream> warps;
};

}  // namespace tilecheck::stream
