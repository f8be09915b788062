// What the simulator tells the library that captures a nightly's launches. It is private to one
// version of tilecheck, and in C's terms because that library has a C++ library of its own.
#pragma once

#include <cstdint>

extern "C" {

enum class TilecheckMark : std::uint8_t {
  kernel,     // `text` names one that ran
  read,       // `address` is the start of an allocation
  written,    // likewise
  excuse,     // `text` says why a GPU may give another result
  finding,    // likewise, where that is a finding
  undefined,  // `bytes` bytes from `address`
};
using TilecheckMarkVisitor = void (*)(TilecheckMark mark, const char* text, std::uint64_t address,
                                      std::uint64_t bytes, void* user_data);

// Of all that ran since the last call. Nothing is noted before the first.
void tilecheck_take_footprint(TilecheckMarkVisitor visitor, void* user_data);
void tilecheck_visit_undefined(std::uint64_t address, std::uint64_t bytes,
                               TilecheckMarkVisitor visitor, void* user_data);
// Copies device memory, and unlike cudaMemcpy is seen by no check and orders nothing.
bool tilecheck_peek(void* to, std::uint64_t address, std::uint64_t bytes);

}  // extern "C"
