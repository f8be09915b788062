// Contexts, their stack in each thread, and their options.
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

void set_flags(Device& device, unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0);
  device.options.flags = flags;
}

void check_context(const Contexts& contexts, CUcontext context) {
  require(context == contexts.primary || contexts.live.contains(context),
          CUDA_ERROR_INVALID_CONTEXT);
}

std::size_t& limit_of(Device& device, CUlimit limit) {
  require(limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, CUDA_ERROR_UNSUPPORTED_LIMIT);
  require(static_cast<std::size_t>(limit) < device.options.limits.size());
  return device.options.limits[limit];
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    checked(context) = device.contexts.primary;
    device.contexts.live.insert(*context);
    ++device.contexts.primary_references;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    require(device.contexts.primary_references != 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--device.contexts.primary_references == 0) device.destroy_context(device.contexts.primary);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    device.destroy_context(device.contexts.primary);
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice ordinal, unsigned flags) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    set_flags(device, flags);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    checked(flags) = device.options.flags;
    checked(active) = static_cast<int>(device.contexts.live.count(device.contexts.primary));
  });
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* extras, unsigned flags,
                     CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    if (extras != nullptr && (extras->numExecAffinityParams != 0 || extras->cigParams != nullptr)) {
      unsupported("a context on part of a device");
    }
    set_flags(device, flags);
    checked(context) = new_handle<CUcontext>();
    device.contexts.live.insert(*context);
    device.contexts.stack.get().push_back(*context);
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return with_driver([&](Device& device) {
    Contexts& contexts = device.contexts;
    require(context != contexts.primary && contexts.live.contains(context),
            CUDA_ERROR_INVALID_CONTEXT);
    if (contexts.current() == context) contexts.make_current(nullptr);
    device.destroy_context(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return with_driver([&](Device& device) {
    check_context(device.contexts, context);
    device.contexts.stack.get().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return with_driver([&](Device& device) {
    require(device.contexts.current() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    store_if_wanted(context, device.contexts.current());
    device.contexts.make_current(nullptr);
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return with_driver([&](Device& device) {
    if (context != nullptr) check_context(device.contexts, context);
    device.contexts.make_current(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return with_driver([&](Device& device) { checked(context) = device.contexts.current(); });
}

CUresult cuCtxGetDevice(CUdevice* ordinal) { return cuCtxGetDevice_v2(ordinal, nullptr); }

CUresult cuCtxGetDevice_v2(CUdevice* ordinal, CUcontext context) {
  return with_driver([&](Device& device) {
    check_context(device.contexts, context != nullptr ? context : device.contexts.current());
    checked(ordinal) = 0;
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return with_driver([&](Device& device) {
    if (context == nullptr) context = device.contexts.current();
    check_context(device.contexts, context);
    checked(id) = address_of(context);
  });
}

CUresult cuCtxGetApiVersion(CUcontext /*context*/, unsigned* version) {
  return in_context([&](Device&) { checked(version) = 3020; });
}

CUresult cuCtxSynchronize() {
  return in_context([](Device& device) { synchronize_device(device); });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  if (context == nullptr) return cuCtxSynchronize();
  return with_driver([&](Device& device) {
    check_context(device.contexts, context);
    synchronize_device(device);
  });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return in_context([&](Device& device) { checked(flags) = device.options.flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return in_context([&](Device& device) { set_flags(device, flags); });
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit limit) {
  return in_context([&](Device& device) { checked(value) = limit_of(device, limit); });
}

CUresult cuCtxSetLimit(CUlimit limit, std::size_t value) {
  return in_context([&](Device& device) {
    constexpr std::size_t local_bytes_per_thread = 512 << 10;
    if (limit == CU_LIMIT_STACK_SIZE) {
      require(value < local_bytes_per_thread);
      value = round_up(value, 16);
    }
    limit_of(device, limit) = value;
    if (limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE && device.machine.tracer) {
      device.machine.tracer->note(Tracer::Event::persisting_limit, 0, value);
    }
  });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* preference) {
  return in_context([&](Device& device) { checked(preference) = device.options.cache_preference; });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return in_context([&](Device& device) {
    require(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    device.options.cache_preference = preference;
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Device&) {
    store_if_wanted(least, Streams::least_priority);
    store_if_wanted(greatest, Streams::greatest_priority);
  });
}

CUresult cuCtxResetPersistingL2Cache() {
  return in_context([](Device& device) {
    if (device.machine.tracer) device.machine.tracer->note(Tracer::Event::persisting_reset, 0);
  });
}
