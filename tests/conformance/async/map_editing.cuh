// Tensor maps made on the device, field by field.
#pragma once

#include "tests/conformance/async/device.cuh"
#include "tests/conformance/async/map_spec.h"

namespace tilecheck::testing {

// A MapSpec in a form that device code can read. PTX numbers three element types differently.
struct MapFields {
  MapFields(const MapSpec& spec, void* tensor)
      : address(tensor),
        type(spec.type == 8 || spec.type == 9 ? spec.type + 1 : (spec.type == 10 ? 8 : spec.type)),
        rank(spec.rank),
        interleave(spec.interleave),
        swizzle(spec.swizzle),
        fill(spec.fill) {
    for (unsigned i = 0; i < 5; ++i) {
      dimensions[i] = {spec.strides[i], static_cast<unsigned>(spec.sizes[i]), spec.box[i],
                       spec.steps[i]};
    }
  }

  void* address;
  unsigned type, rank, interleave, swizzle, fill;
  struct Dimension {
    std::uint64_t stride;
    unsigned size, box, step;
  } dimensions[5];
};

// With no state space named, `map` is a generic address.
#define REPLACE(field, operands, ...)                                                         \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"l"(map), __VA_ARGS__ \
               : "memory")

// These fields take only constants.
template <unsigned Value>
__device__ void replace_choices(CUtensorMap* map, const MapFields& fields) {
  if (fields.type == Value) REPLACE("elemtype.b1024.b32", "%1", "n"(Value));
  if constexpr (Value < 4) {
    if (fields.swizzle == Value) REPLACE("swizzle_mode.b1024.b32", "%1", "n"(Value));
  }
  if constexpr (Value < 3) {
    if (fields.interleave == Value) REPLACE("interleave_layout.b1024.b32", "%1", "n"(Value));
  }
  if constexpr (Value < 2) {
    if (fields.fill == Value) REPLACE("fill_mode.b1024.b32", "%1", "n"(Value));
  }
  if constexpr (Value < 12) replace_choices<Value + 1>(map, fields);
}

template <unsigned Index>
__device__ void replace_dimensions(CUtensorMap* map, const MapFields& fields) {
  const MapFields::Dimension& dimension = fields.dimensions[Index];
  REPLACE("global_dim.b1024.b32", "%1, %2", "n"(Index), "r"(dimension.size));
  REPLACE("box_dim.b1024.b32", "%1, %2", "n"(Index), "r"(dimension.box));
  REPLACE("element_stride.b1024.b32", "%1, %2", "n"(Index), "r"(dimension.step));
  if constexpr (Index < 4) {
    if (Index + 1 == fields.rank) return;
    REPLACE("global_stride.b1024.b64", "%1, %2", "n"(Index), "l"(dimension.stride));
    replace_dimensions<Index + 1>(map, fields);
  }
}

// One warp sets every field of a map, where it lies or in a copy in shared memory.
static __global__ void edit_map(CUtensorMap* global, MapFields fields, bool in_place) {
  __shared__ alignas(128) CUtensorMap copy;
  block_copy(&copy, global, sizeof copy);
  __syncwarp();
  if (threadIdx.x == 0) {
    CUtensorMap* map = in_place ? global : &copy;
    REPLACE("global_address.b1024.b64", "%1", "l"(fields.address));
    REPLACE("rank.b1024.b32", "%1", "r"(fields.rank - 1));
    replace_dimensions<0>(map, fields);
    replace_choices<0>(map, fields);
  }
  __syncwarp();
  if (in_place) {
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  } else {
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
        " [%0], [%1], 128;" ::"l"(global),
        "r"(shared_address(&copy))
        : "memory");
  }
}

}  // namespace tilecheck::testing
