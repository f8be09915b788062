#include "sim/runtime/core/transfers.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <limits>

#include "sim/exec/undefined/memory_states.h"
#include "sim/runtime/core/allocations.h"
#include "sim/runtime/core/error.h"

namespace tilecheck::runtime {
namespace {

// From the first byte of a box to its last, saturating.
std::uint64_t span_of(const BoxPlace& place, const BoxSize& size) {
  std::uint64_t rows = 0;
  std::uint64_t slices = 0;
  std::uint64_t span = 0;
  const bool overflows = __builtin_mul_overflow(size.rows - 1, place.row_pitch, &rows) ||
                         __builtin_mul_overflow(size.slices - 1, place.slice_pitch, &slices) ||
                         __builtin_add_overflow(rows, slices, &span) ||
                         __builtin_add_overflow(span, size.row_bytes, &span);
  return overflows ? std::numeric_limits<std::uint64_t>::max() : span;
}

template <class Visit>
void for_each_row(const BoxSize& size, Visit visit) {
  for (std::uint64_t slice = 0; slice < size.slices; ++slice) {
    for (std::uint64_t row = 0; row < size.rows; ++row) {
      visit(
          [&](const BoxPlace& place) { return slice * place.slice_pitch + row * place.row_pitch; });
    }
  }
}

// Hands whole pages back to the system, so that clearing a huge buffer does not commit it.
void clear_lazily(std::byte* storage, std::uint64_t bytes) {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t head = -address_of(storage) % page;
  const std::uint64_t middle = (bytes - head) / page * page;
  std::memset(storage, 0, head);
  if (madvise(storage + head, middle, MADV_DONTNEED) != 0) std::memset(storage + head, 0, middle);
  std::memset(storage + head + middle, 0, bytes - head - middle);
}

void fill_row(std::byte* row, const Fill& fill, bool owned) {
  constexpr std::uint64_t huge_bytes = std::uint64_t{64} << 20;
  const std::uint64_t bytes = fill.size.row_bytes;
  if (fill.value == 0 && bytes >= huge_bytes && owned) {
    clear_lazily(row, bytes);
  } else if (fill.value == 0 || fill.value_bytes == 1) {
    std::memset(row, static_cast<int>(fill.value), bytes);
  } else {
    for (std::uint64_t i = 0; i < bytes; i += fill.value_bytes) {
      std::memcpy(row + i, &fill.value, fill.value_bytes);
    }
  }
}

}  // namespace

bool is_device_address(std::uint64_t address) { return address >> 47 != 0; }

std::byte* storage_of(const Machine& machine, const BoxPlace& place, const BoxSize& size,
                      const char* role) {
  const std::uint64_t span = span_of(place, size);
  if (std::byte* storage = machine.memory.translate(place.address, span)) return storage;
  const exec::Region* region = machine.memory.nearest(place.address);
  const bool freed =
      region != nullptr && region->host == nullptr && place.address - region->base < region->bytes;
  const bool is_ordinary = place.address != 0 && !is_device_address(place.address) && !freed &&
                           region_holding(machine, place.address) == nullptr;
  if (is_ordinary && place.side == Side::host) {
    return static_cast<std::byte*>(pointer_to(place.address));
  }
  const std::string where = place.address == 0 ? "at a null pointer"
                            : is_ordinary      ? "in host memory, not the device's"
                                               : machine.memory.describe(place.address);
  fail(CUDA_ERROR_INVALID_VALUE, freed ? check::Kind::use_after_free : check::Kind::out_of_bounds,
       fmt::format("{} is {} bytes {}", role, span, where));
}

void validate(const Machine& machine, const Copy& copy) {
  if (copy.size.empty()) return;
  storage_of(machine, copy.to, copy.size, "the destination");
  storage_of(machine, copy.from, copy.size, "the source");
}

void validate(const Machine& machine, const Fill& fill) {
  if (fill.size.empty()) return;
  require(fill.size.rows == 1 || fill.to.row_pitch >= fill.size.row_bytes);
  if ((fill.to.address | fill.to.row_pitch) % fill.value_bytes != 0) {
    fail(CUDA_ERROR_INVALID_VALUE, check::Kind::misaligned,
         fmt::format("the destination is not aligned to its {}-byte values", fill.value_bytes));
  }
  storage_of(machine, fill.to, fill.size, "the destination");
}

void perform(Machine& machine, const Copy& copy) {
  if (copy.size.empty()) return;
  std::byte* to = storage_of(machine, copy.to, copy.size, "the destination");
  const std::byte* from = storage_of(machine, copy.from, copy.size, "the source");
  const std::uint64_t bytes = copy.size.row_bytes;
  for_each_row(copy.size, [&](auto offset_in) {
    std::memmove(to + offset_in(copy.to), from + offset_in(copy.from), bytes);
    machine.definedness.on_copy(copy.to.address + offset_in(copy.to),
                                copy.from.address + offset_in(copy.from), bytes);
    if (!machine.tracer || !is_device_address(copy.to.address)) return;
    if (is_device_address(copy.from.address)) {
      machine.tracer->note(Tracer::Event::copy_read, copy.from.address + offset_in(copy.from),
                           bytes);
      machine.tracer->note(Tracer::Event::copy_write, copy.to.address + offset_in(copy.to), bytes);
    } else {
      machine.tracer->note(Tracer::Event::upload, copy.to.address + offset_in(copy.to), bytes);
    }
  });
  machine.definedness.end_copy();
}

void perform(Machine& machine, const Fill& fill) {
  if (fill.size.empty()) return;
  std::byte* to = storage_of(machine, fill.to, fill.size, "the destination");
  const bool owned = machine.memory.nearest(fill.to.address)->owns_storage;
  for_each_row(fill.size, [&](auto offset_in) {
    fill_row(to + offset_in(fill.to), fill, owned);
    undefined::mark_defined(machine.memory, fill.to.address + offset_in(fill.to),
                            fill.size.row_bytes);
    if (machine.tracer && is_device_address(fill.to.address)) {
      machine.tracer->note(Tracer::Event::copy_write, fill.to.address + offset_in(fill.to),
                           fill.size.row_bytes);
    }
  });
}

}  // namespace tilecheck::runtime
