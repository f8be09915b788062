// What the distance of a stray access says about the index behind it.
#pragma once

#include <cstdint>
#include <string>

#include "sim/events/tensor.h"

namespace tilecheck::events {

// For an access that misses `buffer`, which may have no dimensions: text to end its message, such
// as "; the index looks like -1", or nothing.
std::string diagnose_index(const Tensor& buffer, std::uint64_t address, std::uint64_t access_bytes);

// The same for an address so far from every allocation that only its low bits can tell.
std::string diagnose_wild_address(std::uint64_t address);

}  // namespace tilecheck::events
