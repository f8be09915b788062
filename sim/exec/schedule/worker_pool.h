// Host threads that share the items of a loop with the thread that calls it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tilecheck::exec {

// The caller never waits for a thread to wake up, so a short loop costs little more than it would
// alone. Threads start on first use.
class WorkerPool {
 public:
  using Body = std::function<void(std::size_t first, std::size_t end, unsigned worker)>;

  explicit WorkerPool(unsigned workers) : workers_(workers == 0 ? 1 : workers) {}
  ~WorkerPool();

  [[nodiscard]] unsigned size() const { return workers_; }
  // Covers [0, count) with calls of `body`, and rethrows what one of them threw.
  void for_ranges(std::size_t count, const Body& body);

 private:
  void serve(unsigned worker);
  void take_ranges(unsigned worker);

  const unsigned workers_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable helper_left_;
  const Body* body_ = nullptr;  // null unless threads may join
  std::size_t count_ = 0;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::atomic<std::uint64_t> loops_ = 0;
  std::atomic<unsigned> helpers_ = 0;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace tilecheck::exec
