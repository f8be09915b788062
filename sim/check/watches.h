// Counts what kernels read and write in the ranges that a program has asked about.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/check/finding.h"
#include "sim/events/observer.h"
#include "sim/events/tensor.h"

namespace tilecheck::check {

// Among blocks, the last access is that of the block that ended last.
struct Traffic {
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  std::optional<Counterpart> last_read{};
  std::optional<Counterpart> last_write{};
};

class Watches final : public events::LaunchObserver {
 public:
  Watches();
  ~Watches() override;

  // Starts from zero. Ranges may overlap.
  void add(events::ByteRange range, const std::string& name = {});
  void remove_within(events::ByteRange allocation);
  // Both throw std::invalid_argument for what is not watched.
  [[nodiscard]] const Traffic& traffic(events::ByteRange range) const;
  [[nodiscard]] const Traffic& traffic(const std::string& name) const;

  // The observer for one launch; null if nothing is watched.
  events::LaunchObserver* observer_of(const std::string& kernel);
  // After the launch, which until then may be undone.
  void commit();

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override {}

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;  // base and bytes
  struct Entry;
  class Block;

  std::map<Key, Traffic> watched_;
  std::map<std::string, Key> names_;
  // Of the running launch.
  std::string kernel_;
  std::span<const events::Site> sites_;
  std::vector<Entry> entries_;
  std::map<std::uint64_t, std::unique_ptr<Block>> blocks_;  // by ordinal
};

}  // namespace tilecheck::check
