// Fills the registers that a program expects to find set.
#pragma once

#include <cstddef>

namespace tilecheck::exec {

class Block;
struct Launch;
class Warp;

// Writes the launch's constants before `end`, and uses first_free_slot bytes after it.
void compute_constants(const Launch& launch, std::byte* end);
// Once for a warp, however many blocks then run in it.
void set_thread_inputs(Warp& warp);
// For each block that starts.
void set_block_inputs(Block& block);

}  // namespace tilecheck::exec
