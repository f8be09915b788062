// Tensor copies of every kind, through the driver's maps and through maps made on the device.
#include "tests/conformance/async/map_editing.cuh"
#include "tests/conformance/async/tensor_cases.h"

namespace tilecheck::testing {
namespace {

void run_drawn(Random& random, unsigned count, const Variety& variety) {
  for (unsigned i = 0; i < count; ++i) {
    const Case drawn = draw_case(random, variety);
    run_copy(drawn.spec, drawn.request);
  }
}

void run_shapes(Random& random, Copy copy) {
  run_drawn(random, 24, {.copy = copy});
  run_drawn(random, 24, {.copy = copy, .narrow = true, .ragged = true});
  run_drawn(random, 12, {.copy = copy, .steps = true, .inner_step = true});
  run_drawn(random, 12, {.copy = copy, .im2col = true});
  run_drawn(random, 12,
            {.copy = copy, .im2col = true, .narrow = true, .ragged = true, .steps = true});
  for (const unsigned interleave : {1, 2}) {
    run_drawn(random, 12, {.copy = copy, .narrow = true, .interleave = interleave});
    run_drawn(random, 8,
              {.copy = copy, .steps = true, .inner_step = true, .interleave = interleave});
    run_drawn(random, 8, {.copy = copy, .im2col = true, .interleave = interleave});
    run_drawn(random, 8,
              {.copy = copy,
               .im2col = true,
               .steps = true,
               .inner_step = true,
               .interleave = interleave});
  }
}

// A full tile of edge values of each type, with a few rows past the tensor's end.
void run_values(Copy copy, std::initializer_list<unsigned> types) {
  for (const unsigned type : types) {
    MapSpec spec{.type = type, .strides = {128}, .swizzle = CU_TENSOR_MAP_SWIZZLE_128B};
    spec.box = {128 / spec.element_bytes(), 128};
    spec.sizes = {spec.box[0], 125};
    spec.fill = spec.is_float() ? 1 : 0;
    run_copy(spec, {.copy = copy});
  }
}

// Starts from zeros as Triton does, or from another of the driver's maps as CUTLASS does.
void run_edited(const Case& drawn, bool from_zeros, bool in_place) {
  const DeviceBytes map(Bytes(sizeof(CUtensorMap), 0));
  run_copy(drawn.spec, drawn.request, [&](void* tensor) {
    CUtensorMap other{};
    if (!from_zeros) MapSpec{.rank = 5, .promotion = 2}.encode(&other, nullptr);
    check(cudaMemcpy(map.data(), &other, sizeof other, cudaMemcpyHostToDevice));
    edit_map<<<1, 32>>>(map.data<CUtensorMap>(), MapFields(drawn.spec, tensor), in_place);
    return map.data<CUtensorMap>();
  });
}

// Shows which bits each field takes, and that it leaves the others alone.
void run_edited_noise(Random& random, bool in_place) {
  const DeviceBytes map(random_bytes(sizeof(CUtensorMap), random.next()));
  MapSpec spec = draw_map(random, {.steps = true, .interleave = random.below(3)});
  for (unsigned i = 0; i < spec.rank; ++i) {
    spec.sizes[i] = random.next();
    spec.strides[i] = random.next();
    spec.box[i] = random.below(600);
    spec.steps[i] = random.below(20);
  }
  edit_map<<<1, 32>>>(map.data<CUtensorMap>(),
                      MapFields(spec, reinterpret_cast<void*>(random.next())), in_place);
  report("edited noise", map.read());
}

void run() {
  Random random(1);
  run_shapes(random, Copy::load);
  run_shapes(random, Copy::store);
  run_drawn(random, 8, {.copy = Copy::multicast});
  run_drawn(random, 4, {.copy = Copy::multicast, .im2col = true});
  run_drawn(random, 8, {.copy = Copy::add, .ragged = true, .type = CU_TENSOR_MAP_DATA_TYPE_UINT32});
  run_drawn(random, 4, {.copy = Copy::max, .im2col = true, .type = CU_TENSOR_MAP_DATA_TYPE_INT64});

  for (const Copy copy : {Copy::load, Copy::store}) run_values(copy, {6, 7, 8, 9, 10, 11, 12});
  run_values(Copy::add, {2, 3, 4, 6, 7, 8, 9, 10, 11, 12});
  for (const Copy copy : {Copy::min, Copy::max}) run_values(copy, {2, 3, 4, 5, 6, 9});
  for (const Copy copy : {Copy::inc, Copy::dec}) run_values(copy, {2});
  for (const Copy copy : {Copy::and_, Copy::or_, Copy::xor_}) run_values(copy, {2, 4});

  for (unsigned i = 0; i < 24; ++i) {
    const Variety variety{.copy = i < 16 ? Copy::load : Copy::store, .steps = true};
    run_edited(draw_case(random, variety), i % 2 == 0, i % 4 < 2);
  }
  for (unsigned i = 0; i < 24; ++i) run_edited_noise(random, i % 2 == 0);
}

}  // namespace
}  // namespace tilecheck::testing

int main() { tilecheck::testing::run(); }
