#pragma once

#include <cstdint>

// Divides each row of x by the sum of its magnitudes, plus one. Rows of x are `stride` apart.
void normalize(const float* x, std::int64_t stride, float* out, int rows, int columns);
