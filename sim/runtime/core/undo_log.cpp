#include "sim/runtime/core/undo_log.h"

#include <algorithm>
#include <cstring>

#include "sim/exec/undefined/journal.h"

namespace tilecheck::runtime {
namespace {

constexpr std::uint64_t page_bytes = check::RaceDetector::page_bytes;
constexpr std::size_t most_kept_pages = (128 << 20) / page_bytes;
constexpr std::array<std::byte, page_bytes> zeros{};

}  // namespace

void UndoLog::begin() const {
  if (auto* journal = memory_.shadow_journal()) journal->open();
}

void UndoLog::save(std::uint64_t address) {
  const exec::Region& region = *memory_.nearest(address);
  const std::uint64_t start = address - address % page_bytes;
  Entry entry{.address = std::max(start, region.base)};
  entry.bytes = std::min(start + page_bytes, region.base + region.bytes) - entry.address;
  const std::byte* host = region.at(entry.address, entry.bytes);
  const bool is_zero = std::memcmp(host, zeros.data(), entry.bytes) == 0;

  std::unique_lock lock(mutex_);
  if (is_zero) return entries_.push_back(entry);
  if (pages_in_use_ == pages_.size()) pages_.emplace_back();
  Page& page = pages_[pages_in_use_++];
  entry.contents = &page;
  entries_.push_back(entry);
  lock.unlock();
  std::memcpy(page.bytes.data(), host, entry.bytes);
}

void UndoLog::restore() const {
  if (auto* journal = memory_.shadow_journal()) journal->close(true);
  for (const Entry& entry : entries_) {
    const auto& bytes = entry.contents != nullptr ? entry.contents->bytes : zeros;
    std::memcpy(memory_.translate(entry.address, entry.bytes), bytes.data(), entry.bytes);
  }
}

void UndoLog::clear() {
  if (auto* journal = memory_.shadow_journal()) journal->close(false);
  entries_.clear();
  pages_in_use_ = 0;
  if (pages_.size() > most_kept_pages) pages_.resize(most_kept_pages);
}

}  // namespace tilecheck::runtime
