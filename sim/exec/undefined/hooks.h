// For instructions that move more than their operands show. Each call needs is_tracked(warp).
//
// Asynchronous work moves its shadows when it is issued. A kernel that can tell the difference has
// a hazard, which is then reported as one.
#pragma once

#include <cstdint>

#include "sim/exec/ops/step.h"
#include "sim/exec/schedule/block.h"
#include "sim/exec/spaces/address_space.h"

namespace tilecheck::exec {
struct Box;
struct Target;
}  // namespace tilecheck::exec

namespace tilecheck::exec::undefined {

inline bool is_tracked(const Warp& warp) { return warp.block->shadow != nullptr; }

// Bytes that one lane reaches.
struct Bytes {
  AddressSpace space = AddressSpace::generic;
  unsigned lane = 0;
  std::uint64_t address = 0;
  std::uint64_t count = 0;
};

void track_write(const Warp& warp, const Bytes& bytes);
// They have just been allocated.
void track_fresh(const Warp& warp, const Bytes& bytes);
void track_print(const Step& step, const Bytes& bytes);
// With an element's size, it reduces.
void track_copy(const Warp& warp, SiteId site, const Bytes& to, const Bytes& from,
                unsigned element_bytes = 0);

// cp.async, of `bytes` for each lane. Its first operands are the target, the source, and the number
// of bytes to read.
void track_thread_copy(const Step& step, std::uint32_t bytes);
void track_box_load(const Warp& warp, SiteId site, const Box& box, const Target& tile);
void track_box_store(const Warp& warp, SiteId site, const Box& box, const Target& tile,
                     unsigned element_bytes = 0);

// `frame` is where the callee's frame begins.
void track_call(const Warp& warp, unsigned lane, const CallRecord& call, std::uint32_t frame);
void track_return(const Warp& warp, unsigned lane, const CallRecord& call, std::uint32_t frame);

}  // namespace tilecheck::exec::undefined
