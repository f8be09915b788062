// What lies at each global address: allocations, and the tensors that a program has named in them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/events/fault.h"
#include "sim/events/tensor.h"

namespace tilecheck::events {

// `element [3, 17] of "x"`, also for an address outside it.
std::string describe(const Tensor& tensor, std::uint64_t address);

struct Allocation : ByteRange {
  std::uint64_t number = 0;  // the program's own count from 1; 0 if it has a name
  std::string name{};        // of a module's variable
  std::vector<Tensor> tensors{};

  [[nodiscard]] bool is_bounded() const;
  // The most around an address that a kernel may read, or write; empty if it may not.
  [[nodiscard]] ByteRange reach(std::uint64_t address, bool writes) const;
  // The one that an address is in, or has strayed from; null if it is not named.
  [[nodiscard]] const Tensor* tensor_near(std::uint64_t address) const;
};

// Nothing here changes during a launch, and no text that it gives holds a host address.
class TensorTable {
 public:
  // A word of the running kernel's parameters, which may be a pointer.
  struct Argument {
    std::uint64_t value = 0;
    std::uint32_t number = 0;             // from 1
    std::optional<std::uint32_t> offset;  // if it is part of a struct
  };

  // Returns its number.
  std::uint64_t add_allocation(ByteRange range, std::string name);
  void remove_allocation(std::uint64_t base);
  // Replaces a tensor with the same base. Throws std::invalid_argument, saying what is wrong.
  void add_tensor(Tensor tensor);
  // False if none starts there.
  bool remove_tensor(std::uint64_t base);
  void set_arguments(std::vector<Argument> arguments) { arguments_ = std::move(arguments); }

  [[nodiscard]] const std::map<std::uint64_t, Allocation>& allocations() const { return live_; }
  // Its end counts as inside, since an empty tensor may lie there. Null if there is none.
  [[nodiscard]] const Allocation* allocation_at(std::uint64_t address) const;
  [[nodiscard]] const Tensor* tensor_at(std::uint64_t address) const;
  [[nodiscard]] bool has_tensors() const { return tensor_count_ != 0; }

  // A variable's name, "argument 2" of the running kernel, or else "allocation 3".
  [[nodiscard]] std::string label_of(const Allocation& allocation) const;
  // `element [3, 17] of "x"`, or `offset 128 of allocation 3 (4096 bytes, argument 2)`.
  [[nodiscard]] std::string describe(std::uint64_t address) const;
  [[nodiscard]] std::optional<Place> place_of(std::uint64_t address) const;

  // The same for an address that has strayed from an allocation, which need not be live.
  [[nodiscard]] std::string describe(const Allocation& from, std::uint64_t address) const;
  [[nodiscard]] Place place_of(const Allocation& from, std::uint64_t address) const;

 private:
  [[nodiscard]] std::string argument_into(const Allocation& allocation) const;

  std::map<std::uint64_t, Allocation> live_;
  std::vector<Argument> arguments_;
  std::uint64_t allocation_count_ = 0;
  std::uint64_t tensor_count_ = 0;
};

}  // namespace tilecheck::events
