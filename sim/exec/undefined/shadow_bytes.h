// The shadow of one stretch of memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/exec/spaces/pages.h"
#include "sim/exec/undefined/journal.h"
#include "sim/exec/undefined/shadow.h"

namespace tilecheck::exec::undefined {

// Three levels, each of which is touched only where the one above does not suffice: a state for
// each chunk, a bit for each byte and, where undefined values were stored, their tags.
//
// Ranges must lie inside. Global memory starts defined, and any other never written.
class ShadowBytes {
 public:
  // Adjacent bytes that each have this shadow.
  struct Run {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    Shadow each{};
  };
  static constexpr Shadow never_written{0xFF, Tag{}};

  // Global memory has a journal. Several threads may work on it at once, each on bytes of its own.
  explicit ShadowBytes(std::uint64_t bytes, Journal* journal = nullptr);
  ~ShadowBytes();

  [[nodiscard]] std::uint64_t size() const { return bytes_; }
  // A quick test. For global memory it holds only after one call has defined all of it.
  [[nodiscard]] bool all_defined() const { return gaps_.load(std::memory_order_relaxed) == 0; }
  [[nodiscard]] bool is_defined(std::uint64_t offset, std::uint64_t bytes) const {
    const unsigned shift = offset % word_bytes;
    if (shift + bytes > word_bytes) return skip_defined(offset, offset + bytes) == offset + bytes;
    return (~defined_bits(offset) >> shift & low_bits(bytes)) == 0;
  }

  // The first run of undefined bytes in [offset, end). It is empty if there is none.
  [[nodiscard]] Run first_undefined(std::uint64_t offset, std::uint64_t end) const;
  template <class Visit>
  void for_each_undefined(std::uint64_t offset, std::uint64_t bytes, Visit visit) const {
    for (const std::uint64_t end = offset + bytes; offset < end;) {
      const Run run = first_undefined(offset, end);
      if (run.bytes != 0) visit(run);
      offset = run.offset + run.bytes;
    }
  }
  // The first offset in [offset, end) whose chunk may hold tags, or `end`.
  [[nodiscard]] std::uint64_t skip_untagged(std::uint64_t offset, std::uint64_t end) const;

  void define(std::uint64_t offset, std::uint64_t bytes);
  void undefine(const Run& run);
  // As new. Not for global memory.
  void clear();

  static constexpr std::uint64_t chunk_bytes = 32 << 10;

 private:
  static constexpr std::uint64_t word_bytes = 64;  // that one word of bits stands for
  enum class State : std::uint8_t { unwritten, defined, mixed, tagged };
  struct Tags;

  [[nodiscard]] bool is_global() const { return journal_ != nullptr; }
  [[nodiscard]] State state_at(std::uint64_t offset) const {
    return std::atomic_ref(states_[offset / chunk_bytes]).load(std::memory_order_acquire);
  }
  [[nodiscard]] std::uint64_t defined_bits(std::uint64_t offset) const {
    const State state = state_at(offset);
    if (state < State::mixed) return state == State::defined ? all_bits : 0;
    return std::atomic_ref(words_[offset / word_bytes]).load(std::memory_order_relaxed);
  }
  [[nodiscard]] std::uint64_t skip_defined(std::uint64_t offset, std::uint64_t end) const;
  // These three take a range inside one chunk.
  [[nodiscard]] bool settle_chunk(std::uint64_t offset, std::uint64_t end, State state);
  template <bool Defined>
  void set_bits(std::uint64_t offset, std::uint64_t end);
  void set_tags(std::uint64_t offset, std::uint64_t end, const Shadow& each);
  void before_change(std::uint64_t offset);
  void save_chunk(std::uint64_t chunk);
  void raise_state(std::uint64_t offset, State state);
  std::uint8_t code_of(Tags& tags, const Shadow& each);

  // The words with a clear bit. For global memory 0, or 1 if there may be any.
  std::atomic<std::uint64_t> gaps_ = 1;
  std::uint64_t* words_ = nullptr;  // valid in mixed and tagged chunks
  State* states_ = nullptr;
  Tags** tags_ = nullptr;            // valid in tagged chunks
  std::uint32_t* stamps_ = nullptr;  // the journal's, when each chunk was last saved
  const std::uint64_t bytes_;
  Journal* const journal_;
  Pages storage_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Tags>> owned_tags_;
};

}  // namespace tilecheck::exec::undefined
