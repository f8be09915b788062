// Lets several observers watch one launch.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/events/observer.h"

namespace tilecheck::events {

// Each hears of everything, in the order in which they were added.
class ObserverGroup final : public LaunchObserver {
 public:
  ObserverGroup();
  ~ObserverGroup() override;

  // Null is ignored.
  void add(LaunchObserver* observer);
  // What to give the executor: null for none, and a lone observer itself.
  [[nodiscard]] LaunchObserver* combined();

  void begin_launch(const LaunchShape& shape, std::span<const Site> sites) override;
  BlockObserver* begin_block(const BlockId& block) override;
  void end_block(const BlockId& block, BlockObserver* observer) override;
  void end_launch() override;
  void discard_launch() override;

 private:
  class Block;

  std::vector<LaunchObserver*> observers_;
  std::map<std::uint64_t, std::unique_ptr<Block>> blocks_;  // by ordinal
};

}  // namespace tilecheck::events
