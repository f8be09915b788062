// Shared memory has 32 banks of 4-byte words, and each bank serves one word at a time.
#pragma once

#include "sim/events/access.h"

namespace tilecheck::memory {

// With its words in different banks.
unsigned least_passes(const events::Access& access);

// How many more passes the access takes than that.
unsigned bank_conflicts(const events::Access& access);

}  // namespace tilecheck::memory
