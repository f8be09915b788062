// For instructions that change no value, but order accesses.
#pragma once

#include "sim/events/sync.h"
#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {

// Emits an op that only tells the observer.
void emit_sync_event(Decoder& decoder, const events::Sync& sync);

}  // namespace tilecheck::exec
