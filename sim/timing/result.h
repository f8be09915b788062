// How long a launch takes, and why.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tilecheck::timing {

enum class Resource : std::uint8_t {
  // Of each quarter of an SM.
  issue,
  fp32,
  multiply,
  integer,
  fp64,
  special,
  tensor,
  // Of each SM.
  shared_memory,
  l1_tags,
  sm_link,
  // Of the device.
  l2,
  atomics,
  fabric,
  dram,
  dispatch,
};
inline constexpr std::size_t resource_count = 15;
inline constexpr std::size_t quarter_resources = 7;

std::string_view name_of(Resource resource);

// Floating-point or tensor operations, with a multiply-add as two.
struct Arithmetic {
  double operations = 0;
  double seconds_at_peak = 0;  // that the whole device would need for them
};

struct Result {
  double seconds = 0;
  double overhead_seconds = 0;  // of those, what even an empty launch takes
  std::uint32_t sms_used = 0;
  std::uint32_t sms = 0;
  // The share of `seconds` for which each is busy; of the SMs, those that are used.
  std::array<double, resource_count> utilisation{};
  double dram_bytes = 0;
  double l2_bytes = 0;
  Arithmetic fp32;
  Arithmetic fp64;
  Arithmetic tensor;
  // Waits that nothing could have ended on this device, and that were cut short.
  std::uint64_t broken_waits = 0;

  [[nodiscard]] Resource busiest() const;
  // The busiest resource's name if it is busy enough to be the limit, or else "launch overhead" or
  // "latency".
  [[nodiscard]] std::string_view bound() const;
  // "bound by DRAM (87% busy)"
  [[nodiscard]] std::string explanation() const;
};

}  // namespace tilecheck::timing
