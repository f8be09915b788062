// Numbers a launch's flags, and counts the writes to each.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "sim/stream/block_stream.h"

namespace tilecheck::stream {

// The executor makes strong accesses in the seed's order, so the numbers depend on nothing else.
class FlagTable {
 public:
  struct Flag {
    std::uint32_t index = 0;
    std::uint32_t writes = 0;
  };

  // Nothing if the table is full.
  std::optional<Flag> write(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    if (flags_.size() == most_flags && !flags_.contains(address)) return std::nullopt;
    const Flag fresh{.index = static_cast<std::uint32_t>(flags_.size())};
    Flag& flag = flags_.try_emplace(address, fresh).first->second;
    ++flag.writes;
    return flag;
  }

  // Nothing if this launch has not written it.
  std::optional<Flag> find(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    const auto found = flags_.find(address);
    return found != flags_.end() ? std::optional(found->second) : std::nullopt;
  }

  void clear() { flags_.clear(); }

 private:
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Flag> flags_;
};

}  // namespace tilecheck::stream
