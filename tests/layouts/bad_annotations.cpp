// Each line must fail to compile, for the reason in its comment: layouts_test.py checks.
#include "layouts/tile.h"

using namespace tilecheck::layouts;

#ifdef BAD_ANNOTATIONS
// the annotated layout has another shape than the tile
SharedTile<float, 8, 8, conflict_free(8, 16, 4)> other_shape;
// two elements could share a place
SharedTile<float, 8, 8, SharedLayout(nest(line(8, 4), line(8, 1)))> overlapping;
// width must divide a row
SharedTile<float, 8, 8, swizzled(8, 8, 4, 128)> too_wide;
// splits or misaligns the 16-byte chunks
float* split = SharedTile<float, 8, 8, SharedLayout(row_major(8, 8, 1))>().chunk(0, 0);
// the annotated fragment has another shape than the tile
Accumulator<Mma::mma, 32, 32, mma_accumulator(32, 16)> other_fragment_shape;
// the instruction does not leave its results where the annotated fragment says
Accumulator<Mma::wgmma, 128, 16, mma_accumulator(128, 16)> other_instruction;
#endif
