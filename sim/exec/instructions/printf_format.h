// printf as kernels have it.
#pragma once

#include <cstdint>
#include <string>

namespace tilecheck::exec {

// The calling thread's memory.
class PrintfSource {
 public:
  virtual ~PrintfSource() = default;
  virtual std::uint64_t load(std::uint64_t address, std::uint32_t bytes) = 0;
  std::string string_at(std::uint64_t address);
};

// Appends to `output`. The arguments lie one after another, each aligned to its size. Returns how
// many were used, or -1 for a null format.
int format_printf(PrintfSource& source, std::uint64_t format_address, std::uint64_t arguments,
                  std::string& output);

}  // namespace tilecheck::exec
