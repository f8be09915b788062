#include "kernels/common/tensor_map.h"

#include <algorithm>

#include "kernels/common/checks.h"

namespace tilecheck::kernels {
namespace {

constexpr std::size_t box_row_bytes = 128;

// The runtime finds the driver's function, so programs need not link libcuda.
auto* find_encoder() {
  void* address = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &address, 12000,
                                              cudaEnableDefault, nullptr),
             "finding cuTensorMapEncodeTiled");
  if (address == nullptr) throw std::runtime_error("the driver has no cuTensorMapEncodeTiled");
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(address);
}

CUtensorMapDataType map_type(DType dtype) {
  return dtype == DType::f32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
}

}  // namespace

bool suits_tensor_map(const TensorView& tensor) {
  constexpr std::int64_t max_extent = 1 << 30;
  return tensor.elements() > 0 && std::ranges::max(tensor.shape) <= max_extent &&
         tensor.has_aligned_rows();
}

CUtensorMap make_tensor_map(const TensorView& tensor, int box_rows) {
  static auto* const encode = find_encoder();
  const cuuint64_t columns = tensor.shape.back();
  const cuuint64_t rows = tensor.shape[tensor.shape.size() - 2];
  const cuuint64_t row_bytes = tensor.row_stride() * size_of(tensor.dtype);
  const cuuint64_t extents[] = {columns, rows, tensor.elements() / (rows * columns)};
  const cuuint64_t strides[] = {row_bytes, rows * row_bytes};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(box_row_bytes / size_of(tensor.dtype)),
                            static_cast<cuuint32_t>(box_rows), 1};
  const cuuint32_t every_element[] = {1, 1, 1};

  CUtensorMap map;
  const CUresult status =
      encode(&map, map_type(tensor.dtype), 3, tensor.data, extents, strides, box, every_element,
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw std::runtime_error("encoding a tensor map: driver error " + std::to_string(status));
  }
  return map;
}

}  // namespace tilecheck::kernels
