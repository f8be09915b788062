// The 64-bit products in addresses, which a careless author would have computed in 32 bits.
#pragma once

#include <vector>

#include "sim/instrument/editing.h"

namespace tilecheck::instrument {

// For each register, whether it may go into an address of global memory.
std::vector<bool> registers_in_addresses(const ptx::Function& function);

// Scaling by an element's size does not count: a compiler does that in 64 bits by itself.
bool is_wide_index(const ptx::Instruction& instruction, const std::vector<bool>& in_addresses);

// Adds that instruction with its product wrapped to a signed 32 bits.
void append_narrowed(ptx::Function& function, const ptx::Instruction& instruction,
                     Instructions& body);

}  // namespace tilecheck::instrument
