// What tracking needs to know of a program as a whole.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "sim/exec/ops/op.h"
#include "sim/exec/undefined/origins.h"

namespace tilecheck::exec::undefined {

struct Plan {
  // A register that its routine may read before it has written it.
  struct Unwritten {
    Slot slot = 0;
    SiteId site = 0;
    Source source = Source::register_never_written;
  };
  // Where the paths of a Detour meet, and which of the registers that they write are still needed.
  struct Join {
    std::uint32_t block = 0;
    std::vector<Slot> written;
  };
  struct RoutinePart {
    std::map<std::uint32_t, Join> joins;  // by the block that ends with the branch
    std::vector<Slot> registers;
    std::vector<Unwritten> unwritten;
  };

  // Registers count from 1. Constants and special registers are 0, whose shadow stays empty.
  [[nodiscard]] std::uint32_t index_of(Slot slot) const {
    const std::uint32_t word = static_cast<std::uint32_t>(slot) / sizeof(LaneMask);
    return word < indices.size() ? indices[word] : 0;
  }
  [[nodiscard]] bool skips(SiteId site) const { return site < skipped.size() && skipped[site]; }

  std::uint64_t number = 0;  // no other plan in the process has it
  std::string kernel;
  std::deque<RoutinePart> routines;  // as in the Program
  std::vector<std::uint32_t> indices;
  std::uint32_t register_count = 1;
  std::vector<bool> skipped;  // for each site: it is a product whose arithmetic is left out
};

}  // namespace tilecheck::exec::undefined
