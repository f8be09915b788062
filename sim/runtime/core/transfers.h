// Copies and fills. Those of one and two dimensions are boxes with one slice, or one row.
#pragma once

#include <cstdint>

#include "sim/runtime/core/machine.h"

namespace tilecheck::runtime {

struct BoxSize {
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t slices = 1;

  [[nodiscard]] bool empty() const { return row_bytes == 0 || rows == 0 || slices == 0; }
};

// What a call says of a pointer. Where it says "host", a GPU takes device memory too.
enum class Side : std::uint8_t { host, device };

struct BoxPlace {
  std::uint64_t address = 0;
  Side side = Side::host;
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;
};

struct Copy {
  BoxPlace to;
  BoxPlace from;
  BoxSize size;
  bool staged = false;  // see events::Transfer
};

struct Fill {
  BoxPlace to;
  BoxSize size;
  std::uint32_t value = 0;
  std::uint32_t value_bytes = 1;  // 1, 2 or 4
};

// Host storage for the whole span of a box that is not empty. Fails with a finding, which names
// the box by its `role`, unless it is in one live allocation or may be ordinary host memory.
std::byte* storage_of(const Machine& machine, const BoxPlace& place, const BoxSize& size,
                      const char* role);

// Fails as the transfer would, and moves nothing.
void validate(const Machine& machine, const Copy& copy);
void validate(const Machine& machine, const Fill& fill);

void perform(Machine& machine, const Copy& copy);
void perform(Machine& machine, const Fill& fill);

bool is_device_address(std::uint64_t address);

}  // namespace tilecheck::runtime
