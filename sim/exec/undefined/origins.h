// The instructions that first gave undefined values, and those that stored them in global memory.
// They outlive their launch and their module, since the values may stay there.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "sim/events/fault.h"
#include "sim/exec/undefined/shadow.h"

namespace tilecheck::exec {
class DeviceMemory;
}

namespace tilecheck::exec::undefined {

enum class Source : std::uint8_t {
  global_memory,
  shared_memory,
  local_memory,
  register_never_written,
  register_not_written,  // the site would have written it
  absent_lane,
  store,  // of a tainted value, which has an origin of its own
  lost,
};

// An instruction, or a library's call, which has no kernel and gives its name as the instruction.
struct Author {
  std::uint64_t program = 0;  // Plan::number
  const std::string& kernel;
  const events::Site& site;
};

struct ValueSource {
  static constexpr std::uint64_t nowhere = ~std::uint64_t{0};

  // It has read undefined bytes at this global address, or at this offset.
  void note_read(std::uint64_t address);
  // Where the value became undefined.
  [[nodiscard]] const ValueSource& root() const { return stored != nullptr ? *stored : *this; }
  // "shared memory that nothing had written, which ld.shared.f32 read at offset 128"
  [[nodiscard]] std::string describe() const;

  Tag tag{};
  Source source = Source::lost;
  std::string kernel{};
  events::Site site{};
  const ValueSource* stored = nullptr;
  std::string place{};  // the lowest that it read, in the last launch in which it read any
  std::optional<events::Place> tensor{};  // the same, if that is in global memory
  std::atomic<std::uint64_t> lowest_read = nowhere;
};

// Instructions that are spelt alike and have the same source lines share an entry.
class OriginTable {
 public:
  // Stands in where memory has no room for another tag, and for skipped products.
  static constexpr std::uint32_t lost = 1;

  OriginTable();

  // Any thread may call this. The result stays where it is. `detail` is the base of an allocation
  // that is read, or the origin of a value that is stored.
  ValueSource& find_or_add(const Author& author, Source source, std::uint64_t detail);
  // The rest is for when no launch runs.
  [[nodiscard]] const ValueSource& of(Tag tag) const { return origins_[tag.origin()]; }
  // Puts what was read into words, while the tensors still have their names.
  void settle(const DeviceMemory& memory);

 private:
  std::mutex mutex_;
  std::deque<ValueSource> origins_;
  std::map<std::tuple<std::uint64_t, Source, std::uint64_t, std::string>, ValueSource*> by_key_;
  std::vector<ValueSource*> unsettled_;
};

}  // namespace tilecheck::exec::undefined
