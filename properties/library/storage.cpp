#include "properties/library/storage.h"

#include <cuda_runtime_api.h>
#include <sys/mman.h>
#include <tilecheck/control.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

constexpr std::size_t guard_bytes = 1024;
// A wider gap between elements is guarded only at its ends.
constexpr std::size_t widest_guarded_gap = 1 << 20;
constexpr std::size_t smallest_mapping = 16 << 20;

void require_success(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(text("CUDA: ", cudaGetErrorString(status)));
}

Index packed_strides(const Index& shape) {
  Index strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

}  // namespace

HostBytes::HostBytes(std::size_t bytes) {
  if (bytes < smallest_mapping) {
    data_ = {static_cast<std::byte*>(std::calloc(bytes + 1, 1)), std::free};
  } else if (void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
             pages != MAP_FAILED) {
    data_ = {static_cast<std::byte*>(pages), [bytes](std::byte* data) { munmap(data, bytes); }};
  }
  if (data_ == nullptr)
    throw Invalid(text("the host has no room for a tensor of ", bytes, " bytes"));
}

bool names_a_row(const Storage& routing, std::int64_t flat) {
  const double row = decode(routing.type, routing.bits_in(routing.host, flat));
  return row >= 0 && row < static_cast<double>(routing.routed_rows);
}

Index rows_named_by(const Storage& routing) {
  Index rows;
  for (std::int64_t flat = 0; flat < routing.elements; ++flat) {
    if (names_a_row(routing, flat)) rows.push_back(routing.bits_in(routing.host, flat));
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

Storage::Storage(std::string own_name, Role own_role, Type own_type, const Shape& own_sizes,
                 TensorOptions own_options, Placement own_placement)
    : name(std::move(own_name)),
      role(own_role),
      type(own_type),
      element_bytes(size_of(type)),
      sizes(own_sizes),
      shape(sizes.begin(), sizes.end()),
      host_strides(packed_strides(shape)),
      elements(host_strides.front() * shape.front()),
      options(std::move(own_options)),
      placement(std::move(own_placement)),
      host(elements * element_bytes),
      results(is_output() ? elements * element_bytes : 0) {
  find_stretches();
  void* allocation = nullptr;
  if (const cudaError_t status = cudaMalloc(&allocation, allocated_bytes());
      status != cudaSuccess) {
    throw Invalid(text("cannot allocate ", allocated_bytes(), " bytes for ", name, ": ",
                       cudaGetErrorString(status)));
  }
  allocation_ = static_cast<std::byte*>(allocation);
}

void Storage::release_device_copy() {
  if (allocation_ != nullptr) cudaFree(std::exchange(allocation_, nullptr));
}

std::size_t Storage::allocated_bytes() const {
  return 2 * guard_bytes + placement.misalignment + placement.span * element_bytes;
}

std::byte* Storage::device_data() const { return allocation_ + start_of({}); }

void Storage::settle() const {
  if (fill) std::exchange(fill, nullptr)();
}

std::byte* Storage::host_data() const {
  settle();
  return view == View::results && is_output() ? results.data() : host.data();
}

std::size_t Storage::start_of(const Stretch& stretch) const {
  return guard_bytes + placement.misalignment + stretch.offset * element_bytes;
}

Index Storage::index_of(std::int64_t flat) const {
  Index index(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    index[axis] = flat / host_strides[axis] % shape[axis];
  }
  return index;
}

std::int64_t Storage::offset_of(std::int64_t flat) const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    offset += flat / host_strides[axis] % shape[axis] * placement.strides[axis];
  }
  return offset;
}

Bits Storage::bits_in(const HostBytes& copy, std::int64_t flat) const {
  Bits bits = 0;
  std::memcpy(&bits, copy.data() + flat * element_bytes, element_bytes);
  return bits;
}

void Storage::set_bits(std::int64_t flat, Bits bits) const {
  std::memcpy(host.data() + flat * element_bytes, &bits, element_bytes);
}

void Storage::add_stretch(std::int64_t flat, std::int64_t offset, std::int64_t count) {
  if (!stretches.empty()) {
    Stretch& last = stretches.back();
    if (last.flat + last.count == flat && last.offset + last.count == offset) {
      last.count += count;
      return;
    }
  }
  stretches.push_back({flat, offset, count});
}

void Storage::find_stretches() {
  if (elements == 0) return;
  const Storage* mask = options.masked_by ? &options.masked_by.storage() : nullptr;
  const bool has_whole_lines = placement.strides.back() == 1 && mask == nullptr;
  const auto add_range = [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t step = has_whole_lines ? std::min(shape.back(), end - begin) : 1;
    for (std::int64_t flat = begin; flat < end; flat += step) {
      if (mask == nullptr || names_a_row(*mask, flat)) add_stretch(flat, offset_of(flat), step);
    }
  };
  if (!options.gathered_by) return add_range(0, elements);
  for (const std::int64_t row : rows_named_by(options.gathered_by.storage())) {
    add_range(row * host_strides.front(), (row + 1) * host_strides.front());
  }
}

std::vector<Stretch> Storage::by_offset() const {
  std::vector<Stretch> sorted = stretches;
  std::ranges::sort(sorted, {}, &Stretch::offset);
  return sorted;
}

std::vector<Storage::Window> Storage::windows(const std::vector<Stretch>& sorted) const {
  std::vector<Window> list{{0, start_of({})}};
  const auto cover = [&](std::size_t begin, std::size_t end) {
    if (begin > list.back().end + widest_guarded_gap) list.push_back({begin - guard_bytes, 0});
    list.back().end = end + guard_bytes;
  };
  for (const Stretch& stretch : sorted) {
    cover(start_of(stretch), start_of(stretch) + stretch.count * element_bytes);
  }
  cover(allocated_bytes() - guard_bytes, allocated_bytes() - guard_bytes);
  return list;
}

void Storage::upload(std::byte poison, std::byte fresh) const {
  const std::vector<Stretch> sorted = by_offset();
  const std::vector<Window> list = windows(sorted);
  const bool is_simulated = control::is_simulated();
  if (list.size() > 1 && !is_simulated) {
    require_success(cudaMemset(allocation_, static_cast<int>(poison), allocated_bytes()));
  }
  auto stretch = sorted.begin();
  for (const auto [begin, end] : list) {
    std::vector<std::byte> image(end - begin, poison);
    for (; stretch != sorted.end() && start_of(*stretch) < end; ++stretch) {
      std::byte* place = &image[start_of(*stretch) - begin];
      const std::size_t bytes = stretch->count * element_bytes;
      if (role == Role::input || role == Role::in_out) {
        std::memcpy(place, host.data() + stretch->flat * element_bytes, bytes);
      } else {
        std::fill_n(place, bytes, fresh);
      }
    }
    require_success(
        cudaMemcpy(allocation_ + begin, image.data(), image.size(), cudaMemcpyHostToDevice));
  }
  if (is_simulated) tell_simulator(sorted);
}

void Storage::tell_simulator(const std::vector<Stretch>& sorted) const {
  control::bound_tensor(
      name, device_data(), element_bytes,
      {shape, placement.strides, placement.span * element_bytes, role == Role::input});
  auto stretch = sorted.begin();
  for (auto [begin, end] : windows(sorted)) {
    for (; stretch != sorted.end() && start_of(*stretch) < end; ++stretch) {
      if (role == Role::output || role == Role::workspace) continue;
      control::mark_undefined(allocation_ + begin, start_of(*stretch) - begin);
      begin = start_of(*stretch) + stretch->count * element_bytes;
    }
    control::mark_undefined(allocation_ + begin, end - begin);
  }
}

std::string Storage::download(std::byte poison) const {
  // What a kernel leaves in its workspace may well be undefined, and is no result.
  const bool is_scratch = role == Role::workspace;
  const std::vector<Stretch> sorted = is_scratch ? std::vector<Stretch>{} : by_offset();
  const std::vector<Window> guards{{0, start_of({})},
                                   {allocated_bytes() - guard_bytes, allocated_bytes()}};
  std::string complaint;
  auto stretch = sorted.begin();
  for (const auto [begin, end] : is_scratch ? guards : windows(sorted)) {
    std::vector<std::byte> image(end - begin);
    require_success(
        cudaMemcpy(image.data(), allocation_ + begin, image.size(), cudaMemcpyDeviceToHost));
    for (; stretch != sorted.end() && start_of(*stretch) < end; ++stretch) {
      std::byte* place = &image[start_of(*stretch) - begin];
      const std::size_t bytes = stretch->count * element_bytes;
      const std::size_t on_host = stretch->flat * element_bytes;
      if (is_output()) {
        std::memcpy(results.data() + on_host, place, bytes);
      } else if (complaint.empty() && std::memcmp(place, host.data() + on_host, bytes) != 0) {
        const std::size_t at =
            std::mismatch(place, place + bytes, host.data() + on_host).first - place;
        complaint =
            text("the input ", name, bracketed(index_of(stretch->flat + at / element_bytes)),
                 " was overwritten\n");
      }
      std::fill_n(place, bytes, poison);
    }
    const auto changed = std::ranges::find_if(image, [&](std::byte b) { return b != poison; });
    if (changed == image.end() || !complaint.empty()) continue;
    const auto offset = static_cast<std::int64_t>(begin + (changed - image.begin()) - start_of({}));
    complaint = text("a kernel wrote at byte ", offset, " of ", name,
                     ", which is in a guard band, in padding, or not in use\n");
  }
  return complaint;
}

}  // namespace tilecheck::properties
