#include "python/native/kernels.h"

#include <memory>
#include <span>

#include "python/native/entry.h"
#include "sim/check/kernel_names.h"
#include "sim/runtime/core/resources.h"

namespace tilecheck::python {
namespace {

using runtime::Device;
using runtime::pass_on;

const char* kind_of(ptx::Type type) {
  if (type == ptx::Type::f32 || type == ptx::Type::f64 || type == ptx::Type::f16) return "float";
  return type >= ptx::Type::u4 && type <= ptx::Type::s16x2 ? "integer" : "bits";
}

KernelInfo describe(const exec::Kernel& kernel) {
  const ptx::Function& syntax = kernel.syntax();
  const std::string& symbol = syntax.name;
  KernelInfo info{
      symbol,
      {check::demangled(symbol), check::qualified_name(symbol), check::function_name(symbol)},
      {}};
  for (std::size_t i = 0; const exec::Parameter& parameter : kernel.parameters()) {
    const ptx::Variable& variable = syntax.variables.at(syntax.parameters[i++].index);
    info.parameters.push_back({parameter.offset, parameter.bytes, kind_of(variable.type)});
  }
  return info;
}

// Unlike a pointer that a C program hands over, these bytes have a known end.
runtime::DeviceCode read_code(const std::string& image, std::string_view cubin, std::uint32_t sm) {
  constexpr std::size_t magic_bytes = 4;
  if (image.size() >= magic_bytes && ptx::image_kind(image.data()) == ptx::ImageKind::fatbin) {
    const ptx::Fatbin whole(std::as_bytes(std::span(image)));
    return runtime::read_image(image.data(), sm);
  }
  if (cubin.empty()) return {image};
  return {image, ptx::registers_per_thread(std::as_bytes(std::span(cubin)))};
}

std::vector<CUlaunchAttribute> attributes_of(const LaunchOptions& options) {
  std::vector<CUlaunchAttribute> attributes(3);
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[0].value.clusterDim = {options.cluster[0], options.cluster[1], options.cluster[2]};
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  attributes[1].value.cooperative = options.cooperative ? 1 : 0;
  attributes[2].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  attributes[2].value.programmaticStreamSerializationAllowed = options.programmatic ? 1 : 0;
  return attributes;
}

}  // namespace

Module::Module(const std::string& image, std::string_view cubin) {
  manage([&](Device& device) {
    auto library = std::make_shared<runtime::Library>(device.machine,
                                                      read_code(image, cubin, device.machine.sm()));
    for (const auto& kernel : library->module().kernels()) kernels_.push_back(describe(*kernel));
    handle_ = device.libraries.add(std::move(library));
  });
}

Module::~Module() {
  with_device(runtime::Needs::nothing, [&](Device& device) { device.libraries.unload(handle_); });
}

std::array<std::uint32_t, 2> Module::resources(const std::string& symbol) const {
  std::array<std::uint32_t, 2> counts{};
  manage([&](Device& device) {
    const runtime::Resources resources(device.machine.profile,
                                       device.libraries[device.libraries.declare(handle_, symbol)]);
    counts = {resources.registers(), resources.max_threads()};
  });
  return counts;
}

void Module::launch(const std::string& symbol, const LaunchOptions& options,
                    std::string parameters) const {
  work([&](Device& device) {
    const CUfunction handle = device.libraries.declare(handle_, symbol);
    // What a launcher would ask for with cuFuncSetAttribute.
    runtime::Function& function = device.libraries[handle];
    const std::uint32_t most = device.machine.profile.shared.bytes_per_block_opt_in;
    function.max_dynamic_shared_bytes =
        most - std::min(most, function.kernel().static_shared_bytes());
    function.non_portable_clusters = true;

    std::vector<CUlaunchAttribute> attributes = attributes_of(options);
    const auto& [grid, block] = std::tie(options.grid, options.block);
    const CUlaunchConfig config{grid[0],
                                grid[1],
                                grid[2],
                                block[0],
                                block[1],
                                block[2],
                                options.shared_bytes,
                                reinterpret_cast<CUstream>(options.stream),
                                attributes.data(),
                                static_cast<unsigned>(attributes.size())};
    std::size_t bytes = parameters.size();
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, parameters.data(),
                               CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    pass_on(cuLaunchKernelEx(&config, handle, nullptr, extra.data()));
  });
}

std::string encode_tensor_map(std::uint64_t address, const TensorMapFields& fields) {
  const std::size_t rank = fields.sizes.size();
  const bool im2col = !fields.lower_corner.empty();
  const std::size_t corners = im2col ? rank - 2 : 0;
  if (fields.strides.size() + 1 != rank || fields.steps.size() != rank ||
      fields.box.size() != (im2col ? 2 : rank) || fields.lower_corner.size() != corners ||
      fields.upper_corner.size() != corners) {
    throw std::invalid_argument("the lists of a tensor map differ in rank");
  }
  CUtensorMap map{};
  const auto encode = [&](auto function, auto... box) {
    pass_on(function(&map, static_cast<CUtensorMapDataType>(fields.type), rank,
                     runtime::pointer_to(address), fields.sizes.data(), fields.strides.data(),
                     box..., fields.steps.data(),
                     static_cast<CUtensorMapInterleave>(fields.interleave),
                     static_cast<CUtensorMapSwizzle>(fields.swizzle),
                     static_cast<CUtensorMapL2promotion>(fields.l2_promotion),
                     static_cast<CUtensorMapFloatOOBfill>(fields.fill)));
  };
  work([&](Device&) {
    if (!im2col) return encode(cuTensorMapEncodeTiled, fields.box.data());
    encode(cuTensorMapEncodeIm2col, fields.lower_corner.data(), fields.upper_corner.data(),
           fields.box[0], fields.box[1]);
  });
  return {reinterpret_cast<const char*>(&map), sizeof map};
}

}  // namespace tilecheck::python
