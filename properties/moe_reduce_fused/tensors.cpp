#include "properties/moe_reduce_fused/tensors.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>

#include "kernels/common/host_floats.h"
#include "properties/run_checked.h"

namespace tilecheck::properties {
namespace {

using kernels::DType;
using kernels::TensorView;

void fill(const TensorView& tensor, bool extreme, std::mt19937& random) {
  if (extreme) {
    std::generate_n(tensor.as<std::uint8_t>(), tensor.bytes(), std::ref(random));
    return;
  }
  // Products of a few of these reach from e4m3's subnormals to past its largest number.
  std::uniform_real_distribution<float> fraction(-1, 1);
  std::uniform_int_distribution<int> exponent(-4, 4);
  for (std::int64_t i = 0; i < tensor.elements(); ++i) {
    const float value = fraction(random);
    write_float(tensor, i, std::ldexp(value, exponent(random)));
  }
}

void poison_what_is_unused(const kernels::MoeReduceArguments& host) {
  const std::int64_t rows = host.x.shape[0];
  const std::int64_t hidden = host.x.shape[1];
  std::set<std::int64_t> named;
  for (std::int64_t slot = 0; slot < host.token_topk_to_pos.elements(); ++slot) {
    const std::int32_t position = host.token_topk_to_pos.as<std::int32_t>()[slot];
    named.insert(position);
    const bool padded = position < 0 || position >= rows;
    if (padded && host.topk_weights) write_float(*host.topk_weights, slot, NAN);
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    if (named.contains(row)) continue;
    if (host.x_sf) write_float(*host.x_sf, row, NAN);
    for (std::int64_t h = 0; h < hidden; ++h) write_float(host.x, row * hidden + h, NAN);
  }
}

}  // namespace

MoeTensors::MoeTensors(const MoeCase& c) {
  std::mt19937 random(c.seed);
  const auto values = [&](DType dtype, const kernels::Extents& shape) {
    TensorView tensor = allocate(dtype, shape);
    fill(tensor, c.extreme_values, random);
    return tensor;
  };
  host_.x = values(c.input, {c.rows, c.hidden});
  if (c.weighted) host_.topk_weights = values(DType::f32, {c.tokens(), c.topk});
  if (c.with_x_sf) host_.x_sf = values(DType::f32, {c.rows});
  if (c.with_sf && c.fp8_output) host_.sf = values(DType::f32, {1});
  host_.out = allocate(c.fp8_output ? DType::e4m3 : c.input, {c.tokens(), c.hidden});
  host_.token_topk_to_pos = allocate(DType::i32, {c.tokens(), c.topk});
  auto* slot = host_.token_topk_to_pos.as<std::int32_t>();
  for (const auto& token : c.positions) slot = std::ranges::copy(token, slot).out;
  poison_what_is_unused(host_);

  device_.x = upload(host_.x, c.misaligned_x);
  device_.token_topk_to_pos = upload(host_.token_topk_to_pos);
  if (host_.topk_weights) device_.topk_weights = upload(*host_.topk_weights);
  if (host_.x_sf) device_.x_sf = upload(*host_.x_sf);
  if (host_.sf) device_.sf = upload(*host_.sf);
  device_.out = upload(host_.out, c.misaligned_out);
}

Bytes MoeTensors::reference_output() const {
  Bytes output(host_.out.bytes());
  kernels::MoeReduceArguments arguments = host_;
  arguments.out.data = output.data();
  moe_reduce_fused_reference(arguments);
  return output;
}

TensorView MoeTensors::allocate(DType dtype, const kernels::Extents& shape) {
  TensorView tensor = TensorView::contiguous(nullptr, dtype, shape);
  tensor.data = host_buffers_.emplace_back(tensor.bytes(), stale_byte).data();
  return tensor;
}

TensorView MoeTensors::upload(TensorView tensor, bool misaligned) {
  const std::span<const std::byte> contents(tensor.as<std::byte>(), tensor.bytes());
  const std::size_t offset = misaligned ? size_of(tensor.dtype) : 0;
  tensor.data = device_buffers_.emplace_back(contents, offset).data();
  return tensor;
}

void require_reference_output(const MoeCase& c, const MoeLauncher& launcher) {
  const MoeTensors tensors(c);
  run_checked([&] { launcher(tensors.on_device()); });
  Bytes actual = tensors.output();
  Bytes expected = tensors.reference_output();
  if (actual == expected) return;

  const DType dtype = tensors.on_device().out.dtype;
  const auto first_wrong_byte = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  const std::int64_t index = first_wrong_byte / static_cast<std::int64_t>(size_of(dtype));
  const auto element = [&](Bytes& bytes) {
    return read_float(TensorView::contiguous(bytes.data(), dtype, {c.tokens(), c.hidden}), index);
  };
  std::ostringstream message;
  message.precision(9);
  message << "out[" << index / c.hidden << ", " << index % c.hidden << "] is " << element(actual)
          << ", but the reference gives " << element(expected);
  throw std::runtime_error(message.str());
}

}  // namespace tilecheck::properties
