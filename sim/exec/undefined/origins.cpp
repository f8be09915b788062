#include "sim/exec/undefined/origins.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::exec::undefined {
namespace {

Grade grade_of(Source source) {
  if (source == Source::global_memory) return Grade::unwritten;
  return source == Source::absent_lane || source == Source::store ? Grade::computed : Grade::stray;
}

std::string place_in_source(const events::Site& site) {
  std::string text = site.instruction;
  for (const events::SourceLine& line : site.lines) {
    text += fmt::format(" {}:{}:{}", line.file, line.line, line.column);
  }
  return site.lines.empty() ? fmt::format("{} {}", text, site.ptx_line) : text;
}

}  // namespace

void ValueSource::note_read(std::uint64_t address) {
  std::uint64_t lowest = lowest_read.load(std::memory_order_relaxed);
  while (address < lowest && !lowest_read.compare_exchange_weak(lowest, address)) {
  }
}

std::string ValueSource::describe() const {
  const auto memory = [&](const char* space) {
    return fmt::format("{} memory that nothing had written, which {} read {}", space,
                       site.instruction, place);
  };
  switch (source) {
    case Source::global_memory:
      return memory("global");
    case Source::shared_memory:
      return memory("shared");
    case Source::local_memory:
      return memory("local");
    case Source::register_never_written:
      return fmt::format("a register that {} reads and nothing writes", site.instruction);
    case Source::register_not_written:
      return fmt::format("a register that {} did not write: its guard was false, or it did not run",
                         site.instruction);
    case Source::absent_lane:
      return fmt::format("a lane that has exited or takes no part in {}", site.instruction);
    case Source::store:
      return stored->describe();
    case Source::lost:
      break;
  }
  return "one of more origins than were kept for that memory";
}

OriginTable::OriginTable() : origins_(lost + 1) { origins_[lost].tag = Tag(lost, Grade::computed); }

ValueSource& OriginTable::find_or_add(const Author& author, Source source, std::uint64_t detail) {
  const std::scoped_lock lock(mutex_);
  const ValueSource* stored = source == Source::store ? &origins_[detail].root() : nullptr;
  if (stored != nullptr) detail = stored->tag.origin();
  ValueSource*& origin = by_key_[{author.program, source, detail, place_in_source(author.site)}];
  if (origin == nullptr) {
    const Tag tag(origins_.size(), grade_of(source));
    origin = &origins_.emplace_back(tag, source, author.kernel, author.site, stored);
  }
  origin->site.ptx_line = std::min(origin->site.ptx_line, author.site.ptx_line);
  if (std::ranges::find(unsettled_, origin) == unsettled_.end()) unsettled_.push_back(origin);
  return *origin;
}

void OriginTable::settle(const DeviceMemory& memory) {
  for (ValueSource* origin : unsettled_) {
    const std::uint64_t lowest = origin->lowest_read.exchange(ValueSource::nowhere);
    if (lowest == ValueSource::nowhere) continue;
    const bool is_global = origin->source == Source::global_memory;
    origin->place = is_global ? memory.describe(lowest) : fmt::format("at offset {}", lowest);
    if (is_global) origin->tensor = memory.place_of(lowest);
  }
  unsettled_.clear();
}

}  // namespace tilecheck::exec::undefined
