// A ring of stages in shared memory, which a producer fills while consumers read earlier ones.
#pragma once

#include "kernels/ptx/mbarrier.cuh"

namespace tilecheck::kernels {

// Declare it in shared memory, beside the stages' data.
template <int Stages>
struct Pipeline {
  // A thread's place in the ring.
  struct Place {
    int stage = 0;
    unsigned lap = 0;  // modulo 2

    __device__ void advance() {
      if (++stage < Stages) return;
      stage = 0;
      lap ^= 1;
    }
  };

  ptx::Mbarrier full[Stages];   // The producer arrives, and its copies count their bytes.
  ptx::Mbarrier empty[Stages];  // Each reader arrives when it is done with the stage.

  // One thread calls it, and then all meet at a barrier.
  __device__ void init(unsigned readers) {
    for (int stage = 0; stage < Stages; ++stage) {
      full[stage].init(1);
      empty[stage].init(readers);
    }
    ptx::Mbarrier::publish_inits();
  }

  __device__ void wait_until_full(Place place) { full[place.stage].wait(place.lap); }

  // Waits for the readers of the lap before; on the first lap, not at all.
  __device__ void wait_until_empty(Place place) { empty[place.stage].wait(place.lap ^ 1); }
};

}  // namespace tilecheck::kernels
