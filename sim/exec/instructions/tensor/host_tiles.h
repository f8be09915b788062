// The tile arithmetic of sim/numerics, compiled for the host's vector unit.
#pragma once

#include "sim/exec/ops/host_isa.h"
#include "sim/numerics/tile_product.h"

namespace tilecheck::exec::tensor {

using TileFunction = void (*)(const numerics::DotFormat&, const numerics::Tile&);

void multiply_tile(const numerics::DotFormat& format, const numerics::Tile& tile);
// How mma multiplies 8-bit floats: as f16, first the lower half of every word and then the upper.
// The sum starts from zero, and an ordinary addition brings in C. For at most one group of columns.
void multiply_tile_through_f16(const numerics::DotFormat& format, const numerics::Tile& tile);

#ifdef __x86_64__
template <auto Function, class... Arguments>
[[TILECHECK_AVX2, gnu::flatten]] void call_with_avx2(const Arguments&... arguments) {
  Function(arguments...);
}

template <auto Function, class... Arguments>
[[TILECHECK_AVX512, gnu::flatten]] void call_with_avx512(const Arguments&... arguments) {
  Function(arguments...);
}
#endif

// Calls a copy of Function, and of all that it can inline, that is compiled for this host.
template <auto Function, class... Arguments>
void call_vectorised(const Arguments&... arguments) {
#ifdef __x86_64__
  static const HostIsa isa = host_isa();
  if (isa == HostIsa::avx512) return call_with_avx512<Function>(arguments...);
  if (isa == HostIsa::avx2) return call_with_avx2<Function>(arguments...);
#endif
  Function(arguments...);
}

}  // namespace tilecheck::exec::tensor
