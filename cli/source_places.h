// Where an instruction comes from, in the user's own code.
#pragma once

#include <string>
#include <vector>

#include "sim/events/launch.h"
#include "sim/ptx/module.h"

namespace tilecheck::cli {

class SourcePlaces {
 public:
  explicit SourcePlaces(const ptx::Module& module);

  // Innermost first, through inlining, without the lines of the CUDA toolkit's headers.
  [[nodiscard]] std::vector<events::SourceLine> of(const ptx::Function& function,
                                                   const ptx::Instruction& instruction) const;
  // Whether the innermost line is in one of those headers.
  [[nodiscard]] bool is_toolkits(const ptx::Function& function,
                                 const ptx::Instruction& instruction) const;

 private:
  std::vector<std::string> files_;  // empty for the toolkit's
};

}  // namespace tilecheck::cli
