// Which lane a shuffle reads.
#pragma once

#include <cstdint>

namespace tilecheck::exec {

enum class Shuffle : std::uint8_t { up, down, butterfly, index };

struct ShuffleSource {
  int lane;      // the reader's own, if the one that it names is out of range
  int in_range;  // all ones or 0; a bool here would keep loops from being vectorised
};

template <Shuffle Mode>
ShuffleSource shuffle_source(int lane, std::uint32_t distance, std::uint32_t bounds) {
  const int b = static_cast<int>(distance & 31);
  const int segment = static_cast<int>(bounds >> 8 & 31);
  const int first = lane & segment;
  const int limit = first | (static_cast<int>(bounds & 31) & ~segment);
  const int source = Mode == Shuffle::up          ? lane - b
                     : Mode == Shuffle::down      ? lane + b
                     : Mode == Shuffle::butterfly ? lane ^ b
                                                  : first | (b & ~segment);
  const bool in_range = Mode == Shuffle::up ? source >= limit : source <= limit;
  return {in_range ? source : lane, in_range ? -1 : 0};
}

}  // namespace tilecheck::exec
