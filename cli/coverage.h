// Which source lines and branches of its kernels a run reached.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>

#include "sim/instrument/loading.h"

namespace tilecheck::cli {

class SourcePlaces;

class Coverage {
 public:
  explicit Coverage(std::span<const instrument::CountedModule> modules);

  // As a tracefile of lcov.
  [[nodiscard]] std::string lcov() const;
  // "45 of 50 lines, 10 of 14 branches"
  [[nodiscard]] std::string summary() const;

 private:
  struct Function {
    std::uint32_t line = 0;
    std::uint64_t threads = 0;
  };
  struct Branch {
    std::uint64_t taken = 0;
    std::uint64_t not_taken = 0;
  };
  struct File {
    [[nodiscard]] std::size_t lines_hit() const;
    [[nodiscard]] std::size_t outcomes_hit() const;
    [[nodiscard]] std::string lcov() const;

    std::map<std::string, Function> functions;
    std::map<std::uint32_t, std::uint64_t> lines;
    // By line, function, and place among that function's branches on the line.
    std::map<std::tuple<std::uint32_t, std::string, std::uint32_t>, Branch> branches;
  };

  void add(const ptx::Function& function, std::span<const instrument::Passes> passes,
           const SourcePlaces& places);

  std::map<std::string, File> files_;
};

}  // namespace tilecheck::cli
