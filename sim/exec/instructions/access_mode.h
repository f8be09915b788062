// The modifiers that loads, stores and atomics share.
#pragma once

#include <cstddef>

#include "sim/events/access.h"
#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {

// Takes the ordering, the scope and the cache hints. The instruction has `operands` operands, and
// one more if it has a cache policy.
events::AccessMode take_access_mode(Decoder& decoder, events::AccessKind kind,
                                    std::size_t operands);

// .cta, .cluster, .gpu or .sys.
std::optional<events::Scope> take_scope(Decoder& decoder);

}  // namespace tilecheck::exec
