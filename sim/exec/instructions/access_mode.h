// The modifiers that loads, stores and atomics share.
#pragma once

#include <cstddef>
#include <vector>

#include "sim/events/access.h"
#include "sim/exec/decode/decoder.h"
#include "sim/exec/spaces/access.h"

namespace tilecheck::exec {

// Takes the ordering, the scope and the cache hints. The instruction has `operands` operands, and
// one more if it has a cache policy.
events::AccessMode take_access_mode(Decoder& decoder, events::AccessKind kind,
                                    std::size_t operands);

// If the instruction has a cache policy, adds it to the op's operands, after `writes` and `reads`.
void add_policy_operand(Decoder& decoder, std::size_t writes, std::vector<Value>& reads,
                        AccessRequest& request);

// .cta, .cluster, .gpu or .sys.
std::optional<events::Scope> take_scope(Decoder& decoder);

}  // namespace tilecheck::exec
