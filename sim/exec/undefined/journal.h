// Lets a launch's changes to the shadow of global memory be undone.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace tilecheck::exec::undefined {

// While it is open, each chunk adds what restores it, before its first change.
class Journal {
 public:
  void open() { stamp_ = ++openings_; }
  // 0 while it is closed, and different each time that it is open.
  [[nodiscard]] std::uint32_t stamp() const { return stamp_; }
  // For any thread.
  void add(std::function<void()> restore) {
    const std::scoped_lock lock(mutex_);
    entries_.push_back(std::move(restore));
  }
  void close(bool undoes) {
    stamp_ = 0;
    for (const auto& restore : std::exchange(entries_, {})) {
      if (undoes) restore();
    }
  }

 private:
  std::uint32_t stamp_ = 0;
  std::uint32_t openings_ = 0;
  std::mutex mutex_;
  std::vector<std::function<void()>> entries_;
};

}  // namespace tilecheck::exec::undefined
