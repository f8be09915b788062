// What one launch did to one buffer, on a GPU and on the simulator.
#pragma once

#include <cstdint>
#include <string>

#include "nightly/capture/format.h"

namespace tilecheck::nightly {

struct BufferDifference {
  std::uint64_t bytes = 0;
  std::string text{};
  bool is_reordered = false;  // it has the same unordered entries, in another order
  bool is_in_a_set = false;   // unordered entries differ, whatever their order
};

// Whether the two held the same before the launch.
bool started_alike(const Buffer& gpu, const Buffer& simulated);

// Undefined bytes do not count, nor do pointers to the same place. The launches say what pointers
// point to.
BufferDifference difference_between(const Launch& gpu_launch, const Buffer& gpu,
                                    const Launch& simulated_launch, const Buffer& simulated);

// Whether two words are pointers to the same byte of the same buffer.
bool point_alike(const Launch& gpu, std::uint64_t gpu_word, const Launch& simulated,
                 std::uint64_t simulated_word);

}  // namespace tilecheck::nightly
