// Kernels: their attributes, and launching them. A CUkernel is a CUfunction here.
#include <utility>

#include "sim/runtime/core/resources.h"
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

CUfunction as_function(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

std::uint64_t constant_bytes(const tilecheck::ptx::Module& module) {
  std::uint64_t bytes = 0;
  for (const tilecheck::ptx::Variable& variable : module.variables) {
    if (variable.space == tilecheck::ptx::Space::constant) {
      bytes = round_up(bytes, variable.alignment) + variable.bytes;
    }
  }
  return bytes;
}

std::int64_t get_attribute(const Machine& machine, const Function& function,
                           CUfunction_attribute attribute) {
  const Resources resources(machine.profile, function);
  tilecheck::exec::Kernel& kernel = function.kernel();
  const auto cluster = resources.required_cluster().value_or(tilecheck::events::Dim3{0, 0, 0});
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return resources.max_threads();
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return kernel.static_shared_bytes();
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return constant_bytes(kernel.module().syntax());
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return kernel.local_bytes();
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return resources.registers();
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return kernel.module().syntax().sm;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return machine.sm();
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA:
      return 0;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return resources.max_dynamic_shared_bytes();
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return function.carve_out_percent;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return kernel.syntax().explicit_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return cluster.x;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return cluster.y;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return cluster.z;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      return function.non_portable_clusters ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      return function.cluster_policy;
    default:
      fail(CUDA_ERROR_INVALID_VALUE);
  }
}

void set_attribute(const Machine& machine, Function& function, CUfunction_attribute attribute,
                   int value) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      require(value >= 0 && value + function.kernel().static_shared_bytes() <=
                                machine.profile.shared.bytes_per_block_opt_in);
      function.max_dynamic_shared_bytes = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
      function.carve_out_percent = value;
      break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      require(value >= 0);
      require(!function.kernel().syntax().required_cluster, CUDA_ERROR_NOT_PERMITTED);
      function.required_cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = value;
      break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      function.non_portable_clusters = value != 0;
      break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      function.cluster_policy = value;
      break;
    default:
      fail(CUDA_ERROR_INVALID_VALUE);
  }
}

}  // namespace

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return with_driver([&](Device& device) {
    checked(value) =
        static_cast<int>(get_attribute(device.machine, device.libraries[function], attribute));
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return with_driver([&](Device& device) {
    set_attribute(device.machine, device.libraries[function], attribute, value);
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return with_driver([&](Device& device) {
    require(device.libraries.is_function(function), CUDA_ERROR_INVALID_HANDLE);
    require(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
  });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return with_driver(
      [&](Device& device) { checked(module) = device.libraries[function].library_handle; });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return with_driver(
      [&](Device& device) { checked(name) = device.libraries[function].name.c_str(); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return with_driver([&](Device& device) {
    const auto& parameters = device.libraries[function].kernel().parameters();
    require(index < parameters.size());
    checked(offset) = parameters[index].offset;
    store_if_wanted(bytes, parameters[index].bytes);
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return with_driver([&](Device& device) { device.libraries[function].library->module(); });
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  store_if_wanted(state, CU_FUNCTION_LOADING_STATE_LOADED);
  return cuFuncLoad(function);
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return in_context([&](Device&) {
    pass_on(cuFuncLoad(as_function(kernel)));
    checked(function) = as_function(kernel);
  });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return with_driver([&](Device& device) {
    checked(library) =
        reinterpret_cast<CUlibrary>(device.libraries[as_function(kernel)].library_handle);
  });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice ordinal) {
  return ordinal != 0 ? CUDA_ERROR_INVALID_DEVICE
                      : cuFuncGetAttribute(value, attribute, as_function(kernel));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice ordinal) {
  return ordinal != 0 ? CUDA_ERROR_INVALID_DEVICE
                      : cuFuncSetAttribute(as_function(kernel), attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache preference, CUdevice ordinal) {
  return ordinal != 0 ? CUDA_ERROR_INVALID_DEVICE
                      : cuFuncSetCacheConfig(as_function(kernel), preference);
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, as_function(kernel));
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return cuFuncGetParamInfo(as_function(kernel), index, offset, bytes);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  const auto body = [&](Device& device) {
    Launch launch = read_launch_config(device.machine, checked(config));
    launch.function = function;
    if (!device.streams.exists(config->hStream)) {
      fail(CUDA_ERROR_INVALID_HANDLE, tilecheck::check::Kind::invalid_launch,
           "the stream was never created, or has been destroyed", device.libraries[function].name);
    }
    try {
      complete_launch(device.machine, device.libraries, launch, arguments, extra);
    } catch (const Error&) {
      const CapturePoint& point = device.streams[config->hStream].captured;
      if (point.is_open()) point.capture->invalidated = true;
      throw;
    }
    if (!launch.window) launch.window = device.streams[config->hStream].window;
    const std::vector<CUevent> events = std::move(launch.events);
    submit(device, config->hStream, std::move(launch));
    for (CUevent event : events) record_programmatic_event(device, event, config->hStream);
  };
  return in_context(body, unnamed_call);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,       grid_z, block_x, block_y,
                              block_z, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
  CUlaunchAttribute cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {.cooperative = 1}};
  const CUlaunchConfig config{grid_x,  grid_y,       grid_z, block_x,      block_y,
                              block_z, shared_bytes, stream, &cooperative, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}
