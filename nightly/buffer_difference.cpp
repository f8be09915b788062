#include "nightly/buffer_difference.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

namespace tilecheck::nightly {
namespace {

constexpr std::uint64_t no_offset = std::numeric_limits<std::uint64_t>::max();

struct Word {
  std::uint64_t value = 0;
  unsigned changed = 0;  // a bit for each byte; with none, the value is not known
};

// The changed words of a buffer, in order.
class Words {
 public:
  explicit Words(const Buffer& buffer)
      : patch_(buffer.patches.begin()), end_(buffer.patches.end()) {
    skip_spent_patches();
  }

  [[nodiscard]] std::uint64_t offset() const {
    return patch_ != end_ ? patch_->offset + index_ * word_bytes : no_offset;
  }

  Word take_at(std::uint64_t wanted) {
    if (offset() != wanted) return {};
    Word word{.changed = static_cast<unsigned char>(patch_->changed[index_])};
    std::memcpy(&word.value, patch_->words.data() + index_++ * word_bytes, word_bytes);
    skip_spent_patches();
    return word;
  }

 private:
  void skip_spent_patches() {
    for (; patch_ != end_ && index_ == patch_->changed.size(); ++patch_) index_ = 0;
  }

  std::vector<Patch>::const_iterator patch_;
  std::vector<Patch>::const_iterator end_;
  std::size_t index_ = 0;
};

// The spans are in order, and apart.
const Span* span_holding(const std::vector<Span>& spans, std::uint64_t offset) {
  const auto after = std::ranges::upper_bound(spans, offset, {}, &Span::offset);
  return after != spans.begin() && std::prev(after)->holds(offset) ? &*std::prev(after) : nullptr;
}

// Where the buffers did not start alike, a byte that only one target changed may have held that
// value on the other already.
unsigned differing_bytes(const Word& gpu, const Word& simulated, bool had_same_start) {
  if (gpu.changed == 0 || simulated.changed == 0) {
    return had_same_start ? gpu.changed | simulated.changed : 0;
  }
  unsigned differing = 0;
  for (unsigned byte = 0; byte < word_bytes; ++byte) {
    if (((gpu.value ^ simulated.value) >> 8 * byte & 0xFF) != 0) differing |= 1U << byte;
  }
  return differing & (gpu.changed | simulated.changed);
}

// The four aligned bytes around an offset.
std::string value_text(const Word& word, std::uint64_t offset) {
  if (word.changed == 0) return "what was there";
  return fmt::format("{:#010x}", static_cast<std::uint32_t>(word.value >> 8 * (offset & 4)));
}

}  // namespace

bool started_alike(const Buffer& gpu, const Buffer& simulated) {
  return gpu.digest == simulated.digest || gpu.portable_digest == simulated.portable_digest;
}

bool point_alike(const Launch& gpu, std::uint64_t gpu_word, const Launch& simulated,
                 std::uint64_t simulated_word) {
  return std::ranges::any_of(simulated.buffers, [&](const Buffer& own) {
    const std::uint64_t offset = simulated_word - own.address;
    if (offset > own.bytes) return false;
    const auto twin = std::ranges::find(gpu.buffers, own.name, &Buffer::name);
    return twin != gpu.buffers.end() && gpu_word - twin->address == offset;
  });
}

BufferDifference difference_between(const Launch& gpu_launch, const Buffer& gpu,
                                    const Launch& simulated_launch, const Buffer& simulated) {
  BufferDifference difference;
  if (gpu.patches == simulated.patches) return difference;
  const bool had_same_start = started_alike(gpu, simulated);
  std::string first;
  Words gpu_words(gpu);
  Words simulated_words(simulated);
  for (std::uint64_t start = 0;
       (start = std::min(gpu_words.offset(), simulated_words.offset())) != no_offset;) {
    const Word theirs = gpu_words.take_at(start);
    const Word ours = simulated_words.take_at(start);
    unsigned bytes = differing_bytes(theirs, ours, had_same_start);
    if (bytes == 0 || point_alike(gpu_launch, theirs.value, simulated_launch, ours.value)) continue;
    for (; bytes != 0; bytes &= bytes - 1) {
      const std::uint64_t offset = start + std::countr_zero(bytes);
      if (span_holding(simulated.undefined, offset) != nullptr) continue;
      const Span* our_set = span_holding(simulated.unordered, offset);
      const Span* their_set = span_holding(gpu.unordered, offset);
      if (our_set != nullptr && their_set != nullptr) {
        const bool is_same_set = our_set->digest == their_set->digest;
        (is_same_set ? difference.is_reordered : difference.is_in_a_set) = true;
        if (is_same_set) continue;
      }
      if (difference.bytes++ != 0) continue;
      first = fmt::format("at offset {} the GPU left {}, and the simulator {}", offset & ~3ULL,
                          value_text(theirs, offset), value_text(ours, offset));
    }
  }
  if (difference.bytes == 0) return difference;
  difference.text =
      fmt::format("{} of the {} bytes of {} differ{}; {}", difference.bytes, gpu.bytes, gpu.name,
                  difference.is_in_a_set ? ", and not only in their order" : "", first);
  return difference;
}

}  // namespace tilecheck::nightly
