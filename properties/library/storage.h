// A tensor's memory: where its elements lie, and moving them to the device and back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "properties/library/numbers.h"
#include "tilecheck/properties/tensor.h"

namespace tilecheck::properties {

using Index = std::vector<std::int64_t>;

enum class Role : std::uint8_t { input, output, in_out, workspace };
// Which copy Tensor::data gives.
enum class View : std::uint8_t { device, host, results };

// Where the device's copy lies.
struct Placement {
  std::size_t misalignment = 0;  // in bytes
  Index strides;
  std::int64_t span = 0;  // in elements, with all padding
};

// Elements in use that are neighbours on the host and on the device.
struct Stretch {
  std::int64_t flat = 0;    // on the host
  std::int64_t offset = 0;  // on the device
  std::int64_t count = 0;
};

// Zeros, which cost nothing until they are touched.
class HostBytes {
 public:
  explicit HostBytes(std::size_t bytes);
  [[nodiscard]] std::byte* data() const { return data_.get(); }

 private:
  std::shared_ptr<std::byte> data_;
};

// Around the device's copy lie guard bands. They, the padding, and elements that are not in use,
// are filled with poison. CUDA errors throw std::runtime_error.
struct Storage {
  Storage(std::string own_name, Role own_role, Type own_type, const Shape& own_sizes,
          TensorOptions own_options, Placement own_placement);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { release_device_copy(); }

  [[nodiscard]] bool is_output() const { return role == Role::output || role == Role::in_out; }
  [[nodiscard]] std::byte* device_data() const;
  [[nodiscard]] std::byte* host_data() const;
  [[nodiscard]] Index index_of(std::int64_t flat) const;
  [[nodiscard]] std::int64_t offset_of(std::int64_t flat) const;

  [[nodiscard]] Bits bits_in(const HostBytes& copy, std::int64_t flat) const;
  void set_bits(std::int64_t flat, Bits bits) const;

  // Calls `fill`, once.
  void settle() const;
  // `fresh` is what an output or a workspace starts as.
  void upload(std::byte poison, std::byte fresh) const;
  // Fills `results`. Says what has changed that should not have, if anything.
  [[nodiscard]] std::string download(std::byte poison) const;

  void release_device_copy();

  template <class Visit>
  void for_each_in_use(Visit visit) const {
    for (const Stretch& stretch : stretches) {
      for (std::int64_t i = 0; i < stretch.count; ++i) visit(stretch.flat + i);
    }
  }

  const std::string name;
  const Role role;
  const Type type;
  const std::size_t element_bytes;
  const Shape sizes;
  const Index shape;
  const Index host_strides;
  const std::int64_t elements;
  const TensorOptions options;
  const Placement placement;
  const HostBytes host;
  const HostBytes results;
  std::vector<Stretch> stretches;  // by `flat`
  std::int64_t routed_rows = -1;   // of a routing table
  View view = View::device;
  // Sets the contents. It waits until they are needed, since most cases of a property that has
  // nothing to test are dropped unseen.
  mutable std::function<void()> fill;

 private:
  // Bytes from the start of the allocation.
  struct Window {
    std::size_t begin;
    std::size_t end;
  };

  void find_stretches();
  void add_stretch(std::int64_t flat, std::int64_t offset, std::int64_t count);
  [[nodiscard]] std::size_t start_of(const Stretch& stretch) const;
  [[nodiscard]] std::size_t allocated_bytes() const;
  [[nodiscard]] std::vector<Stretch> by_offset() const;
  [[nodiscard]] std::vector<Window> windows(const std::vector<Stretch>& sorted) const;
  void tell_simulator(const std::vector<Stretch>& sorted) const;

  std::byte* allocation_ = nullptr;
};

// Whether a routing table's slot names a row, and the rows that it names, in order.
bool names_a_row(const Storage& routing, std::int64_t flat);
Index rows_named_by(const Storage& routing);

}  // namespace tilecheck::properties
