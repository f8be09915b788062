// Tells whether a programmatic dependent lets its own dependents start before it has waited.
#pragma once

#include <deque>

#include "sim/events/observer.h"

namespace tilecheck::runtime {

// Dependents start when every block has triggered or ended, so one block that waits first is enough
// to keep them behind this launch's prerequisites.
class TriggerWatch final : public events::LaunchObserver {
 public:
  [[nodiscard]] bool triggered_early() const { return !waited_first_; }

  void begin_launch(const events::LaunchShape& /*shape*/,
                    std::span<const events::Site> /*sites*/) override {
    waited_first_ = false;
  }
  events::BlockObserver* begin_block(const events::BlockId& /*block*/) override {
    return waited_first_ ? nullptr : &blocks_.emplace_back();
  }
  void end_block(const events::BlockId& /*block*/, events::BlockObserver* observer) override {
    if (observer != nullptr && static_cast<Block*>(observer)->waited_first) waited_first_ = true;
  }
  void end_launch() override { blocks_.clear(); }

 private:
  struct Block final : events::BlockObserver {
    void on_sync(const events::Sync& sync) override {
      if (sync.kind == events::SyncKind::dependency_trigger) triggered = true;
      if (sync.kind == events::SyncKind::dependency_wait && !triggered) waited_first = true;
    }

    bool triggered = false;
    bool waited_first = false;
  };

  std::deque<Block> blocks_;
  bool waited_first_ = false;
};

}  // namespace tilecheck::runtime
