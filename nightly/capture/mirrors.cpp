#include "nightly/capture/mirrors.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace tilecheck::nightly {
namespace {

std::uint64_t digest_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

std::uint64_t word_at(const std::string& bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data() + offset, word_bytes);
  return word;
}

std::vector<Patch> patches_between(const std::string& before, const std::string& after) {
  std::vector<Patch> patches;
  for (std::size_t offset = 0; offset < after.size(); offset += word_bytes) {
    const std::uint64_t flipped = word_at(before, offset) ^ word_at(after, offset);
    if (flipped == 0) continue;
    if (patches.empty() || patches.back().offset + patches.back().words.size() != offset) {
      patches.push_back({offset});
    }
    unsigned changed = 0;
    for (unsigned byte = 0; byte < word_bytes; ++byte) {
      if ((flipped >> 8 * byte & 0xFF) != 0) changed |= 1U << byte;
    }
    patches.back().words.append(after, offset, word_bytes);
    patches.back().changed += static_cast<char>(changed);
  }
  return patches;
}

}  // namespace

void Mirrors::add(std::uint64_t address, std::uint64_t bytes) {
  if (address == 0 || bytes == 0) return;
  ++births_;
  mirrors_[address] = {"allocation " + std::to_string(births_ - births_before_section_), bytes,
                       births_};
}

void Mirrors::add_variable(std::uint64_t address, std::uint64_t bytes, const std::string& name,
                           bool is_constant) {
  if (address == 0 || bytes == 0) return;
  mirrors_.try_emplace(address, Mirror{"the variable " + name, bytes, 0, is_constant});
}

void Mirrors::mark_unordered(std::uint64_t address, std::uint64_t entries,
                             std::uint64_t entry_bytes) {
  const auto after = mirrors_.upper_bound(address);
  if (after == mirrors_.begin() || entry_bytes == 0) return;
  auto& [base, mirror] = *std::prev(after);
  const std::uint64_t offset = address - base;
  if (offset >= mirror.bytes) return;
  const Entries marked{std::min(entries, (mirror.bytes - offset) / entry_bytes), entry_bytes};
  std::erase_if(mirror.unordered, [&](const auto& old) {
    return old.first < offset + marked.count * marked.bytes &&
           offset < old.first + old.second.count * old.second.bytes;
  });
  mirror.unordered[offset] = marked;
}

void Mirrors::begin_section() {
  births_before_section_ = births_;
  std::map<std::uint64_t, Mirror*, std::greater<>> newest_first;
  for (auto& [address, mirror] : mirrors_) {
    mirror.contents.clear();
    if (mirror.birth != 0) newest_first[mirror.birth] = &mirror;
  }
  for (std::size_t age = 0; const auto& [birth, mirror] : newest_first) {
    mirror->name = "allocation " + std::to_string(++age) + " back from the section's start";
  }
}

std::uint64_t Mirrors::portable_digest_of(const Mirror& mirror) const {
  const std::uint64_t lowest = mirrors_.begin()->first;
  const std::uint64_t highest = mirrors_.rbegin()->first + mirrors_.rbegin()->second.bytes;
  std::string portable;
  for (std::size_t offset = 0; offset < mirror.contents.size(); offset += word_bytes) {
    const std::uint64_t word = word_at(mirror.contents, offset);
    if (word < lowest || word > highest) continue;
    const auto& [base, pointee] = *std::prev(mirrors_.upper_bound(word));
    if (word - base > pointee.bytes) continue;
    if (portable.empty()) portable = mirror.contents;
    const std::uint64_t place = digest_of(pointee.name) + (word - base);
    std::memcpy(portable.data() + offset, &place, word_bytes);
  }
  return portable.empty() ? mirror.digest : digest_of(portable);
}

bool Mirrors::refresh(std::uint64_t address, Mirror& mirror) {
  scratch_.resize((mirror.bytes + word_bytes - 1) / word_bytes * word_bytes);
  std::fill(scratch_.end() - word_bytes, scratch_.end(), '\0');
  if (!target_.read(scratch_.data(), address, mirror.bytes)) {
    mirror.contents.clear();
    return false;
  }
  if (scratch_ == mirror.contents) return false;
  // Not a swap, which would leave small mirrors with the room of large ones.
  const std::string earlier = std::exchange(mirror.contents, std::string(scratch_));
  scratch_.assign(earlier);
  mirror.digest = digest_of(mirror.contents);
  mirror.portable_digest = portable_digest_of(mirror);
  return true;
}

std::vector<Buffer> Mirrors::before() {
  std::vector<Buffer> buffers;
  for (auto& [address, mirror] : mirrors_) {
    Buffer& buffer = buffers.emplace_back(Buffer{mirror.name, address, mirror.bytes});
    if (!takes(mirror.bytes)) continue;
    buffer.host_changed = refresh(address, mirror);
    buffer.is_captured = !mirror.contents.empty();
    buffer.digest = mirror.digest;
    buffer.portable_digest = mirror.portable_digest;
  }
  return buffers;
}

void Mirrors::after(std::vector<Buffer>& buffers, const Footprint& footprint) {
  for (Buffer& buffer : buffers) {
    Mirror& mirror = mirrors_.at(buffer.address);
    // Loads from constant memory are not followed.
    buffer.was_read = mirror.is_constant || footprint.read.contains(buffer.address);
    buffer.was_written = footprint.written.contains(buffer.address);
    if (!buffer.is_captured) continue;
    if (refresh(buffer.address, mirror))
      buffer.patches = patches_between(scratch_, mirror.contents);
    buffer.is_captured = !mirror.contents.empty();
    if (!buffer.is_captured) continue;
    if (buffer.was_written) buffer.undefined = target_.undefined_in(buffer.address, buffer.bytes);
    for (const auto& [offset, entries] : mirror.unordered) {
      Span& span = buffer.unordered.emplace_back(Span{offset, entries.count * entries.bytes});
      for (std::uint64_t at = 0; at < span.bytes; at += entries.bytes) {
        span.digest += digest_of({mirror.contents.data() + offset + at, entries.bytes});
      }
    }
  }
}

}  // namespace tilecheck::nightly
