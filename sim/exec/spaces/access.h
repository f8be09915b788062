// Finds the host bytes behind a kernel's address, and reports the faults on the way.
//
// A faulting access is reported and suppressed. Where a GPU would trap, these functions do too, and
// do not return.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/events/access.h"
#include "sim/exec/ops/step.h"
#include "sim/exec/spaces/address_space.h"

namespace tilecheck::exec {

struct AccessRequest {
  SiteId site = 0;
  AddressSpace space = AddressSpace::generic;
  events::AccessMode mode;
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 1;      // a power of two
  std::uint8_t policy_operand = 0;  // of the op, if it has a cache policy
};

struct Target {
  std::byte* host = nullptr;  // null if the access is suppressed
  events::Space space = events::Space::global;
  std::uint64_t address = 0;  // in that space, as events give it
  Block* owner = nullptr;     // of shared memory
};

// One lane's access. It emits no event.
Target resolve(Warp& warp, const AccessRequest& request, unsigned lane, std::uint64_t address);

// A warp's access, from the addresses of its `lanes`; emits its events. Returns the lanes that may
// go ahead, and their host addresses.
LaneMask resolve_lanes(Warp& warp, const AccessRequest& request, LaneMask lanes,
                       const std::uint64_t* addresses, Lanes<std::byte*>& hosts,
                       const events::StoredData* stored = nullptr);

// The addresses that an operand from Decoder::address gives.
Lanes<std::uint64_t> addresses_of(const Step& step, unsigned operand, AddressSpace space,
                                  std::int64_t offset);

// Whether any of these lanes' addresses is in global memory, where strong accesses must commit.
bool reaches_global(AddressSpace space, LaneMask lanes, const std::uint64_t* addresses);

// Tells the warp's observer, which must exist, of an access to addresses in `space`.
void emit_access(const Warp& warp, const AccessRequest& request, events::Space space,
                 LaneMask lanes, const std::uint64_t* addresses,
                 const events::StoredData* stored = nullptr);

}  // namespace tilecheck::exec
