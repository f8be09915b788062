// What the simulator's inner loops include.
#include "scripts/profiles/plain.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif
