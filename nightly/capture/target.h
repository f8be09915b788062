// The device under the captured program: a GPU through its driver, or the simulator.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "nightly/capture/format.h"

namespace tilecheck::nightly {

// The definition of a CUDA call that the program would have got without this library, or null.
void* real_symbol(const char* name);

#define TILECHECK_REAL_AS(type, name)                                  \
  ([] {                                                                \
    static void* const real = ::tilecheck::nightly::real_symbol(name); \
    return reinterpret_cast<decltype(&(type))>(real);                  \
  }())
#define TILECHECK_REAL(name) TILECHECK_REAL_AS(name, #name)

struct Footprint {
  std::vector<std::string> kernels;
  std::set<std::uint64_t> read;
  std::set<std::uint64_t> written;
  std::string excuse;
  bool has_finding = false;
};

// On the simulator none of this is seen by a check, or orders any work.
class Target {
 public:
  explicit Target(bool is_simulator) : is_simulator_(is_simulator) {}

  // For all work so far. Gives CUDA's error.
  [[nodiscard]] std::uint32_t wait() const;
  [[nodiscard]] bool read(char* to, std::uint64_t address, std::uint64_t bytes) const;
  // Makes new memory hold zeros, as the simulator's does.
  void clear(std::uint64_t address, std::uint64_t bytes) const;

  // Both are empty on a GPU.
  [[nodiscard]] Footprint take_footprint() const;
  [[nodiscard]] std::vector<Span> undefined_in(std::uint64_t address, std::uint64_t bytes) const;

 private:
  bool is_simulator_;
};

}  // namespace tilecheck::nightly
