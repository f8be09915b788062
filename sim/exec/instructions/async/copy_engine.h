// The issue and the completion of everything that one thread hands to the copy engine.
//
// Issue checks the addresses and emits the events. The bytes move when the cluster's AsyncEngine
// calls the work, or when a wait forces it. A part that faults is left out, but the copy still
// completes, so that one fault does not turn into a hang.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/exec/instructions/async/origin.h"
#include "sim/exec/instructions/async/reductions.h"
#include "sim/exec/spaces/tensor_box.h"

namespace tilecheck::exec {

// A copy between a box of global memory and a tile of shared memory.
struct BoxCopy {
  Origin origin;
  Box box;
  std::uint64_t cache_policy = 0;
  AddressSpace tile_space = AddressSpace::shared;
  std::uint64_t tile = 0;
  std::uint32_t tile_alignment = chunk_bytes;
};

// Delivers the box's bytes to the barrier. `multicast` is a mask of ranks, each of which gets the
// tile and the signal at the same offsets.
void issue_load(BoxCopy copy, std::uint64_t barrier, std::optional<std::uint16_t> multicast);
// Joins the thread's bulk group in two parts: reading the tile, then writing global memory.
void issue_store(BoxCopy copy);
// Only while the warp is committing. Other blocks may reduce into the same bytes, so this completes
// at once.
void issue_reduction(BoxCopy copy, Combine combine);
void issue_prefetch(BoxCopy copy);

// A write into the shared memory of a block of the cluster, which signals a barrier there.
struct PeerWrite {
  Origin origin;
  AddressSpace space = AddressSpace::cluster_shared;
  std::uint64_t target = 0;
  std::uint64_t barrier = 0;
  std::uint32_t bytes = 0;
  Combine combine{};
};

// From the thread's own shared memory, which is read on completion.
void issue_peer_copy(const PeerWrite& write, std::uint64_t source);
// From registers.
void issue_peer_store(const PeerWrite& write, std::array<std::byte, chunk_bytes> values);

}  // namespace tilecheck::exec
