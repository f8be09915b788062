// The arguments of the driver's two tensor-map encoders, as one value that can be printed.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <array>
#include <string>

#include "tests/conformance/async/harness.h"

namespace tilecheck::testing {

template <class Function>
Function driver_function(const char* name) {
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault));
  return reinterpret_cast<Function>(address);
}

template <class Array>
std::string join(const Array& values, unsigned count) {
  std::string text;
  for (unsigned i = 0; i < count && i < values.size(); ++i) {
    text += (i == 0 ? "" : ",") + std::to_string(values[i]);
  }
  return text;
}

// The enumerations are plain numbers, so that they can be out of range. The arrays have room for
// a rank that is too high.
struct MapSpec {
  bool im2col = false;
  unsigned type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  unsigned rank = 2;
  std::array<cuuint64_t, 6> sizes{64, 8, 4, 3, 2, 2};
  std::array<cuuint64_t, 6> strides{512, 4096, 16384, 49152, 98304, 196608};
  std::array<cuuint32_t, 6> box{16, 4, 2, 2, 1, 1};  // for im2col: channels, pixels
  std::array<cuuint32_t, 6> steps{1, 1, 1, 1, 1, 1};
  std::array<int, 4> lower{};
  std::array<int, 4> upper{};
  unsigned interleave = 0;
  unsigned swizzle = 0;
  unsigned promotion = 0;
  unsigned fill = 0;

  [[nodiscard]] unsigned element_bytes() const {
    constexpr std::array<unsigned, 13> bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    return type < bytes.size() ? bytes[type] : 1;
  }
  [[nodiscard]] bool is_float() const { return type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16; }

  CUresult encode(CUtensorMap* map, void* address) const {
    static const auto tiled =
        driver_function<PFN_cuTensorMapEncodeTiled_v12000>("cuTensorMapEncodeTiled");
    static const auto columns =
        driver_function<PFN_cuTensorMapEncodeIm2col_v12000>("cuTensorMapEncodeIm2col");
    const auto call = [&](auto function, auto... shape) {
      return function(
          map, static_cast<CUtensorMapDataType>(type), rank, address, sizes.data(), strides.data(),
          shape..., steps.data(), static_cast<CUtensorMapInterleave>(interleave),
          static_cast<CUtensorMapSwizzle>(swizzle), static_cast<CUtensorMapL2promotion>(promotion),
          static_cast<CUtensorMapFloatOOBfill>(fill));
    };
    return im2col ? call(columns, lower.data(), upper.data(), box[0], box[1])
                  : call(tiled, box.data());
  }

  [[nodiscard]] std::string text() const {
    std::string text = "type=" + std::to_string(type) + " sizes=" + join(sizes, rank) +
                       " strides=" + join(strides, rank - 1) +
                       " box=" + join(box, im2col ? 2 : rank) + " steps=" + join(steps, rank);
    if (im2col) text += " lower=" + join(lower, rank - 2) + " upper=" + join(upper, rank - 2);
    return text + " modes=" + join(std::array{interleave, swizzle, promotion, fill}, 4);
  }
};

}  // namespace tilecheck::testing
