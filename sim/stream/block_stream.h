// What each warp of one block did to memory, in program order and with no notion of time.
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
  events::AccessMode mode;
  events::LaneMask lanes = 0;  // none for a bulk access
  std::uint32_t rows = 0;      // of a bulk access
  std::uint32_t bytes = 0;     // of each lane or row
  // Where lane i or row i lies from the start: i * stride, or in BlockStream::scatters[scatter].
  std::uint32_t scatter = strided;
  std::int64_t stride = 0;
  std::uint64_t origin = 0;  // steps give their start from here

  [[nodiscard]] bool is_bulk() const { return lanes == 0; }
};

using Scatter = std::array<std::uint64_t, events::warp_size>;

struct Step {
  enum class Kind : std::uint8_t {
    // Of shared or constant memory. Only its banks matter, so it keeps no offset, and its origin
    // only its alignment.
    on_chip_access,
    access,  // of global or local memory
    arrival,
    arrival_and_wait,
  };

  Kind kind = Kind::access;
  std::uint32_t index = 0;  // of its pattern, or of its meeting
  std::int32_t offset = 0;

  bool operator==(const Step&) const = default;
};

// Four bytes a step, and four more for an offset.
class WarpStream {
 public:
  using Position = std::size_t;

  void push(const Step& step) {
    words_.push_back(step.index << kind_bits | static_cast<std::uint32_t>(step.kind));
    if (step.kind == Step::Kind::access) words_.push_back(static_cast<std::uint32_t>(step.offset));
  }

  // Moves `position`, which starts at 0, to the next step.
  Step read(Position& position) const {
    const std::uint32_t word = words_[position++];
    Step step{.kind = static_cast<Step::Kind>(word % (1U << kind_bits)),
              .index = word >> kind_bits};
    if (step.kind == Step::Kind::access)
      step.offset = static_cast<std::int32_t>(words_[position++]);
    return step;
  }

  [[nodiscard]] Position end() const { return words_.size(); }
  void clear() { words_.clear(); }

 private:
  static constexpr unsigned kind_bits = 2;

  std::vector<std::uint32_t> words_;
};

// It holds no pointers, so that it can be written to a file as it is.
struct BlockStream {
  events::BlockId block;
  std::vector<Pattern> patterns;
  std::vector<Scatter> scatters;
  // A meeting is one use of a barrier. This is how many arrivals complete each.
  std::vector<std::uint32_t> meetings;
  std::vector<WarpStream> warps;
};

// Whatever consumes streams: the memory model, or a trace file.
class StreamSink {
 public:
  virtual ~StreamSink() = default;
  virtual void begin_launch(const events::LaunchShape& shape,
                            std::span<const events::Site> sites) = 0;
  // In the order of the blocks' ordinals. To keep the stream, swap it for a used one, whose storage
  // then serves a later block.
  virtual void add_block(BlockStream& stream) = 0;
  virtual void end_launch() = 0;
};

}  // namespace tilecheck::stream
