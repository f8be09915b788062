#include "sim/exec/undefined/shadow_bytes.h"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/exec/undefined/origins.h"

namespace tilecheck::exec::undefined {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr std::uint64_t count_of(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit;
}

// The end of the unit that `offset` is in, or `end` if that comes first.
constexpr std::uint64_t end_of_unit(std::uint64_t offset, std::uint64_t unit, std::uint64_t end) {
  return std::min(end, (offset / unit + 1) * unit);
}

}  // namespace

// A chunk sees few different shadows, so each undefined byte holds an index into a palette.
struct ShadowBytes::Tags {
  // The first codes are for bytes never written, and for each grade once the palette is full.
  static constexpr unsigned first_grade_code = 1;
  static constexpr unsigned first_free_code = 5;

  explicit Tags(std::uint64_t bytes) : codes(bytes) {
    palette[0] = never_written;
    for (unsigned code = first_grade_code; code < first_free_code; ++code) {
      palette[code] = {0xFF, Tag(OriginTable::lost, static_cast<Grade>(code - first_grade_code))};
    }
  }

  unsigned used = first_free_code;
  std::array<Shadow, 256> palette{};
  std::vector<std::uint8_t> codes;
};

ShadowBytes::ShadowBytes(std::uint64_t bytes, Journal* journal)
    : bytes_(bytes),
      journal_(journal),
      storage_(count_of(bytes, word_bytes) * sizeof(std::uint64_t) +
               count_of(bytes, chunk_bytes) * (sizeof(void*) + sizeof(*stamps_) + sizeof(State))) {
  words_ = reinterpret_cast<std::uint64_t*>(storage_.data());
  tags_ = reinterpret_cast<Tags**>(words_ + count_of(bytes, word_bytes));
  stamps_ = reinterpret_cast<std::uint32_t*>(tags_ + count_of(bytes, chunk_bytes));
  states_ = reinterpret_cast<State*>(stamps_ + count_of(bytes, chunk_bytes));
  if (is_global()) {
    std::fill_n(states_, count_of(bytes, chunk_bytes), State::defined);
    gaps_ = 0;
  } else {
    clear();
  }
}

ShadowBytes::~ShadowBytes() = default;

void ShadowBytes::clear() {
  const std::uint64_t words = count_of(bytes_, word_bytes);
  std::fill_n(states_, count_of(bytes_, chunk_bytes), State::mixed);
  std::fill_n(words_, words, 0);
  if (bytes_ % word_bytes != 0) words_[words - 1] = ~low_bits(bytes_ % word_bytes);
  gaps_.store(words, relaxed);
}

std::uint64_t ShadowBytes::skip_defined(std::uint64_t offset, std::uint64_t end) const {
  while (offset < end) {
    const State state = state_at(offset);
    if (state == State::unwritten) return offset;
    const std::uint64_t stop = end_of_unit(offset, chunk_bytes, end);
    for (; state != State::defined && offset < stop; offset = (offset | (word_bytes - 1)) + 1) {
      const std::uint64_t gaps =
          ~std::atomic_ref(words_[offset / word_bytes]).load(relaxed) >> offset % word_bytes;
      if (gaps != 0) return std::min<std::uint64_t>(end, offset + std::countr_zero(gaps));
    }
    offset = stop;
  }
  return end;
}

std::uint64_t ShadowBytes::skip_untagged(std::uint64_t offset, std::uint64_t end) const {
  while (offset < end && state_at(offset) != State::tagged) {
    offset = end_of_unit(offset, chunk_bytes, end);
  }
  return offset;
}

ShadowBytes::Run ShadowBytes::first_undefined(std::uint64_t offset, std::uint64_t end) const {
  const std::uint64_t first = skip_defined(offset, end);
  if (first == end) return {end, 0, {}};
  const std::uint64_t limit = end_of_unit(first, chunk_bytes, end);
  std::uint64_t stop = first + 1;
  while (stop < limit) {
    const std::uint64_t defined = defined_bits(stop) >> stop % word_bytes;
    if (defined != 0) {
      stop += std::countr_zero(defined);
      break;
    }
    stop = (stop | (word_bytes - 1)) + 1;
  }
  const std::uint64_t bytes = std::min(stop, limit) - first;
  if (state_at(first) != State::tagged) return {first, bytes, never_written};

  const Tags& tags = *tags_[first / chunk_bytes];
  const std::uint8_t* codes = &tags.codes[first % chunk_bytes];
  std::uint64_t same = 1;
  while (same < bytes && codes[same] == codes[0]) ++same;
  return {first, same, tags.palette[codes[0]]};
}

void ShadowBytes::define(std::uint64_t offset, std::uint64_t bytes) {
  if (all_defined()) return;
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    const std::uint64_t stop = end_of_unit(offset, chunk_bytes, end);
    if (!settle_chunk(offset, stop, State::defined)) set_bits<true>(offset, stop);
    offset = stop;
  }
  if (bytes == bytes_) gaps_.store(0, relaxed);
}

void ShadowBytes::undefine(const Run& run) {
  if (is_global() && all_defined()) gaps_.store(1, relaxed);
  const std::uint64_t end = run.offset + run.bytes;
  for (std::uint64_t offset = run.offset; offset < end;) {
    const std::uint64_t stop = end_of_unit(offset, chunk_bytes, end);
    if (run.each != never_written || !settle_chunk(offset, stop, State::unwritten)) {
      before_change(offset);
      set_tags(offset, stop, run.each);
      set_bits<false>(offset, stop);
    }
    offset = stop;
  }
}

// Returns whether the chunk's state alone now says that the range is so.
inline bool ShadowBytes::settle_chunk(std::uint64_t offset, std::uint64_t end, State state) {
  if (!is_global()) return false;
  if (state_at(offset) == state) return true;
  before_change(offset);
  if (offset % chunk_bytes != 0 || (end % chunk_bytes != 0 && end != bytes_)) return false;
  std::atomic_ref(states_[offset / chunk_bytes]).store(state, std::memory_order_release);
  return true;
}

template <bool Defined>
inline void ShadowBytes::set_bits(std::uint64_t offset, std::uint64_t end) {
  if (state_at(offset) < State::mixed) raise_state(offset, State::mixed);
  while (offset < end) {
    const std::uint64_t stop = end_of_unit(offset, word_bytes, end);
    const std::uint64_t mask = low_bits(stop - offset) << offset % word_bytes;
    const std::atomic_ref word(words_[offset / word_bytes]);
    const std::uint64_t before = word.load(relaxed);
    const std::uint64_t after = Defined ? before | mask : before & ~mask;
    offset = stop;
    if (after == before) continue;
    if (!is_global()) {
      word.store(after, relaxed);
      if (after == all_bits) gaps_.store(gaps_.load(relaxed) - 1, relaxed);
      if (before == all_bits) gaps_.store(gaps_.load(relaxed) + 1, relaxed);
    } else if (mask == all_bits) {
      word.store(after, relaxed);
    } else if (Defined) {
      word.fetch_or(mask, relaxed);
    } else {
      word.fetch_and(~mask, relaxed);
    }
  }
}

void ShadowBytes::set_tags(std::uint64_t offset, std::uint64_t end, const Shadow& each) {
  if (state_at(offset) != State::tagged) {
    if (each == never_written) return;
    raise_state(offset, State::tagged);
  }
  Tags& tags = *tags_[offset / chunk_bytes];
  std::fill_n(&tags.codes[offset % chunk_bytes], end - offset, code_of(tags, each));
}

inline void ShadowBytes::before_change(std::uint64_t offset) {
  if (!is_global() || journal_->stamp() == 0) return;
  const std::uint64_t chunk = offset / chunk_bytes;
  if (std::atomic_ref(stamps_[chunk]).load(std::memory_order_acquire) != journal_->stamp()) {
    save_chunk(chunk);
  }
}

[[gnu::noinline]] void ShadowBytes::save_chunk(std::uint64_t chunk) {
  const std::scoped_lock lock(mutex_);
  if (stamps_[chunk] == journal_->stamp()) return;
  const State state = states_[chunk];
  std::uint64_t* const words = &words_[chunk * chunk_bytes / word_bytes];
  const std::uint64_t bytes =
      state < State::mixed ? 0 : std::min(chunk_bytes, bytes_ - chunk * chunk_bytes);
  journal_->add([this, chunk, state, words,
                 bits = std::vector(words, words + count_of(bytes, word_bytes)),
                 tags = state == State::tagged ? std::make_shared<Tags>(*tags_[chunk]) : nullptr] {
    gaps_.store(1, relaxed);
    states_[chunk] = state;
    std::ranges::copy(bits, words);
    if (tags != nullptr) *tags_[chunk] = *tags;
  });
  std::atomic_ref(stamps_[chunk]).store(journal_->stamp(), std::memory_order_release);
}

// Spells out what the chunk's state said, one level further down.
[[gnu::noinline]] void ShadowBytes::raise_state(std::uint64_t offset, State state) {
  const std::scoped_lock lock(mutex_);
  const State before = state_at(offset);
  if (before >= state) return;
  const std::uint64_t first = offset / chunk_bytes * chunk_bytes;
  const std::uint64_t bytes = std::min(chunk_bytes, bytes_ - first);
  if (before < State::mixed) {
    std::fill_n(&words_[first / word_bytes], count_of(bytes, word_bytes),
                before == State::defined ? all_bits : 0);
  }
  if (state == State::tagged) {
    Tags*& tags = tags_[offset / chunk_bytes];
    if (tags == nullptr) tags = owned_tags_.emplace_back(std::make_unique<Tags>(bytes)).get();
    std::ranges::fill(tags->codes, 0);
    tags->used = Tags::first_free_code;
  }
  std::atomic_ref(states_[offset / chunk_bytes]).store(state, std::memory_order_release);
}

std::uint8_t ShadowBytes::code_of(Tags& tags, const Shadow& each) {
  const auto find = [&](unsigned used) -> unsigned {
    return std::find(tags.palette.begin(), tags.palette.begin() + used, each) -
           tags.palette.begin();
  };
  const unsigned seen = std::atomic_ref(tags.used).load(std::memory_order_acquire);
  if (const unsigned code = find(seen); code != seen) return code;

  const std::scoped_lock lock(mutex_);
  const unsigned code = find(tags.used);
  if (code == tags.palette.size()) {
    return Tags::first_grade_code + static_cast<unsigned>(each.tag.grade());
  }
  if (code == tags.used) {
    tags.palette[code] = each;
    std::atomic_ref(tags.used).store(code + 1, std::memory_order_release);
  }
  return code;
}

}  // namespace tilecheck::exec::undefined
