// Shared memory has 32 banks of 4-byte words, and each bank serves one word at a time.
#pragma once

#include "sim/events/access.h"

namespace tilecheck::memory {

// How many more passes the access takes than it would with its words in different banks.
unsigned bank_conflicts(const events::Access& access);

}  // namespace tilecheck::memory
