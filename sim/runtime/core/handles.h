// The opaque handles that programs hold, and state that belongs to one of their threads.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "sim/runtime/core/error.h"

namespace tilecheck::runtime {

// Rising, never reused and never a host address, so a stale or mistyped handle is always refused.
std::uintptr_t next_handle();

template <class Handle>
Handle new_handle() {
  return reinterpret_cast<Handle>(next_handle());
}

// Iterates in the order of creation.
template <class Handle, class Object>
class HandleTable {
 public:
  Handle add(std::shared_ptr<Object> object) {
    return objects_.emplace(new_handle<Handle>(), std::move(object)).first->first;
  }
  Handle add(Object object) { return add(std::make_shared<Object>(std::move(object))); }

  [[nodiscard]] bool contains(Handle handle) const { return objects_.contains(handle); }
  [[nodiscard]] const std::shared_ptr<Object>& share(Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), CUDA_ERROR_INVALID_HANDLE);
    return found->second;
  }
  Object& operator[](Handle handle) const { return *share(handle); }

  void erase(Handle handle) { require(objects_.erase(handle) != 0, CUDA_ERROR_INVALID_HANDLE); }

  [[nodiscard]] auto begin() const { return objects_.begin(); }
  [[nodiscard]] auto end() const { return objects_.end(); }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
};

// Unlike a thread's id, it is never reused.
std::uint64_t thread_serial();

// A thread_local would be destroyed too soon for the static destructors that call cudaFree.
template <class T>
class PerThread {
 public:
  T& get() { return values_[thread_serial()]; }

 private:
  std::map<std::uint64_t, T> values_;
};

}  // namespace tilecheck::runtime
