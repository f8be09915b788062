// Encoding tensor maps. The driver answers every broken rule with the same error; the finding names
// it.
#include <array>
#include <string>

#include "sim/exec/spaces/tensor_map.h"
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;
using tilecheck::exec::ElementType;
using tilecheck::exec::EncodedTensorMap;
using tilecheck::exec::TensorMap;

namespace {

[[noreturn]] void reject(const std::string& rule) {
  fail(CUDA_ERROR_INVALID_VALUE, tilecheck::check::Kind::invalid_launch,
       "the tensor map is invalid: " + rule);
}

// A program's map may be less aligned than CUDA 13's struct.
EncodedTensorMap bytes_at(void* map) {
  return EncodedTensorMap(&checked(static_cast<std::byte*>(map)), sizeof(CUtensorMap));
}

ElementType element_type(CUtensorMapDataType type) {
  using enum ElementType;
  constexpr std::array types{u8,  u16, u32,  s32,     u64,  s64,     f16,
                             f32, f64, bf16, f32_ftz, tf32, tf32_ftz};
  return static_cast<unsigned>(type) < types.size() ? types[type] : invalid;
}

// Reads no array if the rank is wrong, which is a broken rule in itself.
unsigned readable_rank(const TensorMap& map) {
  return map.rank <= TensorMap::most_dimensions ? map.rank : 0;
}

TensorMap map_without_box(CUtensorMapDataType type, cuuint32_t rank, void* address,
                          const cuuint64_t* sizes, const cuuint64_t* strides,
                          const cuuint32_t* steps, CUtensorMapInterleave interleave,
                          CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                          CUtensorMapFloatOOBfill fill) {
  TensorMap map{.address = reinterpret_cast<std::uint64_t>(address),
                .type = element_type(type),
                .rank = rank,
                .interleave = interleave,
                .swizzle = swizzle,
                .l2_promotion = promotion,
                .fill = fill};
  if (sizes == nullptr || steps == nullptr || (rank > 1 && strides == nullptr)) {
    reject("its sizes, strides or element strides are null");
  }
  for (unsigned i = 0; i < readable_rank(map); ++i) {
    map.dimensions[i] = {.size = sizes[i], .stride = i == 0 ? 0 : strides[i - 1], .step = steps[i]};
  }
  return map;
}

void check_and_encode(const TensorMap& map, CUtensorMap* encoded) {
  if (const auto rule = broken_rule(map)) reject(*rule);
  encode(map, bytes_at(encoded));
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return with_driver([&](Device&) {
    TensorMap map = map_without_box(type, rank, address, sizes, strides, steps, interleave, swizzle,
                                    promotion, fill);
    if (box == nullptr) reject("its box is null");
    for (unsigned i = 0; i < readable_rank(map); ++i) map.dimensions[i].box = box[i];
    check_and_encode(map, encoded);
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank,
                                 void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                 const int* lower, const int* upper, cuuint32_t channels,
                                 cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return with_driver([&](Device&) {
    TensorMap map = map_without_box(type, rank, address, sizes, strides, steps, interleave, swizzle,
                                    promotion, fill);
    if (lower == nullptr || upper == nullptr) reject("its corners are null");
    map.im2col = true;
    map.dimensions[0].box = channels;
    map.pixels = pixels;
    for (unsigned i = 0; i + 2 < readable_rank(map); ++i) map.corners[i] = {lower[i], upper[i]};
    check_and_encode(map, encoded);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* address) {
  return with_driver([&](Device&) {
    const auto value = reinterpret_cast<std::uint64_t>(address);
    if (value == 0 || value % 16 != 0) reject("its new address is null or not a multiple of 16");
    replace_field(bytes_at(encoded), tilecheck::exec::TensorMapField::address, 0, value);
  });
}
