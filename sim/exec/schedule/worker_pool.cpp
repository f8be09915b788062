#include "sim/exec/schedule/worker_pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace tilecheck::exec {
namespace {

// Rounds follow each other sooner than a sleeping thread wakes.
template <class Condition>
void spin_briefly_until(Condition holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!holds() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    ++loops_;
  }
  loop_opened_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::for_ranges(std::size_t count, const Body& body) {
  if (workers_ == 1 || count <= 1) {
    body(0, count, 0);
    return;
  }
  while (threads_.size() + 1 < std::min<std::size_t>(workers_, count)) {
    threads_.emplace_back([this, worker = threads_.size() + 1] { serve(worker); });
  }
  std::unique_lock lock(mutex_);
  body_ = &body;
  count_ = count;
  next_ = 0;
  ++loops_;
  lock.unlock();
  loop_opened_.notify_all();

  take_ranges(0);
  spin_briefly_until([this] { return helpers_ == 0; });
  lock.lock();
  helper_left_.wait(lock, [this] { return helpers_ == 0; });
  body_ = nullptr;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void WorkerPool::serve(unsigned worker) {
  for (std::uint64_t seen = 0;;) {
    spin_briefly_until([&] { return loops_ != seen; });
    std::unique_lock lock(mutex_);
    loop_opened_.wait(lock, [&] { return loops_ != seen; });
    seen = loops_;
    if (stopping_) return;
    if (body_ == nullptr) continue;
    ++helpers_;
    lock.unlock();
    take_ranges(worker);
    lock.lock();
    --helpers_;
    helper_left_.notify_one();
  }
}

void WorkerPool::take_ranges(unsigned worker) {
  try {
    // Ranges shrink as the loop drains: long ones keep memory accesses in order, and short ones
    // let the threads finish together.
    for (std::size_t first = next_; first < count_;) {
      const std::size_t end = first + 1 + (count_ - first) / (3 * workers_);
      if (!next_.compare_exchange_weak(first, end)) continue;
      (*body_)(first, end, worker);
      first = next_;
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    error_ = std::current_exception();
  }
}

}  // namespace tilecheck::exec
