// The driver's verdict on valid and invalid tensor maps, and the bytes of the valid ones.
#include <initializer_list>

#include "tests/conformance/async/map_spec.h"

namespace tilecheck::testing {
namespace {

// Encoding never touches the tensor, so a made-up address keeps the output the same everywhere.
constexpr std::uint64_t tensor_address = 0x7F1234560000;

std::string outcome(CUresult result, const CUtensorMap& map) {
  return result == CUDA_SUCCESS ? hex(&map, sizeof map) : "error " + std::to_string(result);
}

std::string encoded(const MapSpec& spec, std::uint64_t address = tensor_address) {
  CUtensorMap map;
  std::memset(&map, 0xCD, sizeof map);
  const CUresult result = spec.encode(&map, reinterpret_cast<void*>(address));
  return spec.text() + " at=" + std::to_string(address) + " " + outcome(result, map) + "\n";
}

void report_lines(const std::string& name, const std::string& lines) {
  if (raw_dump()) {
    std::printf("# %s\n%s", name.c_str(), lines.c_str());
  } else {
    print_digest(name, Bytes(lines.begin(), lines.end()));
  }
}

// Takes each field of a valid map in turn through the edges of its range.
void sweep_fields(const std::string& name, const MapSpec& valid) {
  MapSpec spec = valid;
  std::string lines;
  const auto sweep = [&]<class T>(T& field, std::initializer_list<std::int64_t> values) {
    for (const std::int64_t value : values) {
      field = static_cast<T>(value);
      lines += encoded(spec);
    }
    spec = valid;
  };
  sweep(spec.type, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16});
  sweep(spec.rank, {0, 1, 2, 3, 4, 5, 6});
  sweep(spec.interleave, {0, 1, 2, 3});
  sweep(spec.swizzle, {0, 1, 2, 3, 4, 5, 6, 7});
  sweep(spec.promotion, {0, 1, 2, 3, 4});
  sweep(spec.fill, {0, 1, 2});
  for (unsigned i = 0; i < valid.rank; ++i) {
    sweep(spec.sizes[i], {0, 1, 7, 255, 256, 1023, 1024, 2048, 65535, 65536, 1LL << 31,
                          (1LL << 32) - 1, 1LL << 32, (1LL << 32) + 1});
    sweep(spec.strides[i], {0, 8, 16, 32, 48, 1 << 17, 1LL << 36, (1LL << 40) - 32, 1LL << 40});
    sweep(spec.box[i], {0, 1, 4, 8, 9, 24, 32, 64, 72, 256, 257, 264, 1024, 1025});
    sweep(spec.steps[i], {0, 1, 2, 3, 8, 9});
  }
  for (unsigned i = 0; valid.im2col && i + 2 < valid.rank; ++i) {
    for (int* corner : {&spec.lower[i], &spec.upper[i]}) {
      sweep(*corner, {-32769, -32768, -129, -128, -17, -16, -9, -8, -7, -4,  -3,  -2,    -1,   1, 2,
                      3,      4,      7,    8,    9,   15,  16, 63, 64, 127, 128, 32767, 32768});
    }
  }
  for (const std::uint64_t address :
       {0UL, tensor_address + 8, tensor_address + 16, tensor_address + 32, 1UL << 49, 1UL << 56}) {
    lines += encoded(valid, address);
  }
  report_lines(name, lines);
}

MapSpec random_spec(Random& random) {
  MapSpec spec;
  spec.im2col = random.below(4) == 0;
  spec.type = random.below(13);
  spec.rank = spec.im2col ? 3 + random.below(3) : 1 + random.below(5);
  spec.interleave = random.below(4) == 0 ? 1 + random.below(2) : 0;
  spec.swizzle = random.below(4);
  spec.promotion = random.below(4);
  spec.fill = random.below(5) == 0 ? 1 : 0;
  for (unsigned i = 0; i < spec.rank; ++i) {
    spec.sizes[i] = 1 + random.below(2U << random.below(22 / spec.rank));
    spec.strides[i] = 16ULL * random.below(2U << random.below(14));
    spec.box[i] = 1 + random.below(2U << random.below(8));
    spec.steps[i] = random.below(4) == 0 ? 1 + random.below(8) : 1;
  }
  if (random.below(8) != 0) spec.box[0] = (16U << random.below(4)) / spec.element_bytes();
  for (unsigned i = 0; i < 3; ++i) {
    spec.lower[i] = static_cast<int>(random.below(7)) - 4;
    spec.upper[i] = static_cast<int>(random.below(7)) - 4;
  }
  return spec;
}

// A box must fit in an SM's shared memory.
void sweep_box_sizes() {
  MapSpec spec;
  spec.rank = 3;
  spec.box[0] = 8;
  std::string lines;
  for (spec.box[1] = 57; spec.box[1] <= 65; ++spec.box[1]) {
    for (spec.box[2] = 220; spec.box[2] <= 256; ++spec.box[2]) lines += encoded(spec);
  }
  report_lines("box sizes", lines);
}

void replace_addresses() {
  const auto replace =
      driver_function<PFN_cuTensorMapReplaceAddress_v12000>("cuTensorMapReplaceAddress");
  MapSpec spec;
  spec.rank = 3;
  spec.swizzle = CU_TENSOR_MAP_SWIZZLE_32B;
  for (spec.interleave = 0; spec.interleave < 3; ++spec.interleave) {
    std::string lines;
    for (const std::uint64_t address : {0UL, 0x1008UL, 0x1010UL, 0x1020UL, 1UL << 56}) {
      CUtensorMap map{};
      spec.encode(&map, reinterpret_cast<void*>(tensor_address));
      const CUresult result = replace(&map, reinterpret_cast<void*>(address));
      lines += outcome(result, map) + "\n";
    }
    report_lines("replaced address, interleave " + std::to_string(spec.interleave), lines);
  }
}

void misplace_the_map() {
  alignas(128) std::array<std::uint8_t, 256> storage{};
  for (const unsigned offset : {8, 16, 32, 64}) {
    const CUresult result = MapSpec{}.encode(reinterpret_cast<CUtensorMap*>(&storage[offset]),
                                             reinterpret_cast<void*>(tensor_address));
    std::printf("map at offset %u: %d\n", offset, result);
  }
  std::printf("no map: %d\n", MapSpec{}.encode(nullptr, reinterpret_cast<void*>(tensor_address)));
}

void run() {
  check(cudaFree(nullptr));
  for (const bool im2col : {false, true}) {
    for (unsigned rank = im2col ? 3 : 1; rank <= 5; ++rank) {
      for (unsigned interleave = 0; interleave < (rank < 3 ? 1 : 3); ++interleave) {
        sweep_fields(
            std::string(im2col ? "im2col" : "tiled") + " rank " + std::to_string(rank) +
                " interleave " + std::to_string(interleave),
            {.im2col = im2col, .rank = rank, .interleave = interleave, .swizzle = interleave / 2});
      }
    }
  }
  Random random(1);
  for (unsigned batch = 0; batch < 16; ++batch) {
    std::string lines;
    for (unsigned i = 0; i < 500; ++i) lines += encoded(random_spec(random));
    report_lines("random maps " + std::to_string(batch), lines);
  }
  sweep_box_sizes();
  replace_addresses();
  misplace_the_map();
}

}  // namespace
}  // namespace tilecheck::testing

int main() { tilecheck::testing::run(); }
