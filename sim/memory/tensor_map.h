// Which tensor each address belongs to. Memory that has no name goes by its allocation.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/stream/trace.h"

namespace tilecheck::memory {

// Tensors of one name share it, so that one which is allocated again stays the same tensor.
using TensorId = std::uint32_t;

class TensorMap {
 public:
  static constexpr TensorId profiler = 0;  // Nsight Compute's own data
  static constexpr TensorId unknown = 1;
  static constexpr TensorId local = 2;

  struct Tensor {
    std::string name;
    std::uint64_t base = 0;  // where it lay last
    std::uint64_t bytes = 0;
  };
  // Addresses that all belong to one tensor.
  struct Range {
    std::uint64_t base = 0;
    std::uint64_t bytes = 0;
    TensorId tensor = unknown;

    [[nodiscard]] bool holds(std::uint64_t address) const { return address - base < bytes; }
  };

  TensorMap();

  // A tensor event with no name forgets the tensor that starts there.
  void on_host_event(const stream::HostEvent& event);

  [[nodiscard]] Range find(std::uint64_t address) const;
  [[nodiscard]] const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  Range add(std::string name, const stream::HostEvent& event);

  std::vector<Tensor> tensors_;
  std::map<std::string, TensorId> ids_;
  std::map<std::uint64_t, Range> allocations_;
  std::map<std::uint64_t, Range> named_;
  std::uint64_t allocation_count_ = 0;
};

}  // namespace tilecheck::memory
