// What decides whether a loop ends, apart from what merely counts its turns or backs off.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

struct Program;

// What a warp was seen to do.
struct SeenLoops {
  std::set<const Op*> starts;        // it ran from each of these to the next branch
  std::set<const Op*> anchors;       // one of the starts in each loop
  std::set<SiteId> changing_writes;  // they changed memory, so no proof may rest on those bytes

  auto operator<=>(const SeenLoops&) const = default;
};

// Lanes that come back to an anchor with the same values in its registers, having run nothing new,
// go round for ever, as long as the loads give the same values.
struct LoopSlice {
  std::map<const Op*, std::map<Slot, Storage>> registers;  // by anchor
  std::set<SiteId> loads;
};

// Empty if the loops' end depends on the clock, or if they do more than compute, load, store and
// meet: copies, arrivals at mbarriers, matrix instructions and calls are not followed.
std::optional<LoopSlice> slice_loops(const Program& program, const SeenLoops& seen);

// The op that ends the basic block.
inline const Op* end_of_block(const Op* op) {
  while (op->cost == 0) ++op;
  return op;
}

}  // namespace tilecheck::exec
