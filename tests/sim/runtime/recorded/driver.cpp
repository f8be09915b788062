// The driver API, the runtime's libraries and entry points, and a cubin made by NVRTC.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime.h>
#include <nvrtc.h>

#include <array>
#include <thread>

#include "tests/sim/runtime/recorded/show.h"

namespace {

constexpr const char* ptx = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 offset = 100;
.visible .entry fill(.param .u32 step, .param .u64 out) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  ld.param.u32 %r0, [step];
  ld.param.u64 %rd0, [out];
  ld.global.u32 %r1, [offset];
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r3, %r2, %r0, %r1;
  mad.wide.u32 %rd1, %r2, 4, %rd0;
  st.global.u32 [%rd1], %r3;
  ret;
}
.visible .entry exact() .reqntid 64 { ret; }
)";

CUcontext context = nullptr;
CUdeviceptr out = 0;
unsigned step = 3;
std::array<void*, 2> arguments{&step, &out};

void show_output() {
  std::vector<unsigned> values(4);
  cuMemcpyDtoH(values.data(), out, 16);
  show_values("out", values);
  ++step;
}

void before_a_context() {
  int value = 0;
  CUdevice device = 0;
  const char* text = nullptr;
  SHOW(cuDriverGetVersion(&value));
  SHOW(cuDeviceGetCount(&value));
  SHOW(cuInit(1));
  SHOW(cuInit(0));
  SHOW(cuDeviceGet(&device, 1));
  SHOW(cuDeviceGet(&device, 0));
  std::array<char, 8> name{};
  SHOW(cuDeviceGetName(name.data(), name.size(), device));
  std::printf("%.6s\n", name.data());
  SHOW(cuMemAlloc(&out, 16));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxPopCurrent(&context));
  SHOW(cuCtxGetCurrent(&context));
  SHOW_VALUE(context == nullptr);
  for (const int code : {0, 1, 2, 3, 200, 201, 209, 218, 400, 500, 700, 719}) {
    cuGetErrorName(static_cast<CUresult>(code), &text);
    std::printf("%s: ", text);
    cuGetErrorString(static_cast<CUresult>(code), &text);
    std::puts(text);
  }
  SHOW(cuGetErrorName(static_cast<CUresult>(555), &text));
}

void contexts() {
  unsigned flags = 0;
  int active = 0;
  CUcontext own = nullptr;
  CUcontext found = nullptr;
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &active));
  SHOW_VALUE(active);
  SHOW(cuCtxCreate(&own, nullptr, 0, 0));
  SHOW(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW(cuCtxPushCurrent(context));
  SHOW(cuCtxPopCurrent(&found));
  SHOW_VALUE(found == context);
  cuCtxGetCurrent(&found);
  SHOW_VALUE(found == own);
  SHOW(cuCtxDestroy(own));
  cuCtxGetCurrent(&found);
  SHOW_VALUE(found == nullptr);
  SHOW(cudaFree(nullptr));
  cuCtxGetCurrent(&found);
  SHOW_VALUE(found == context);
  std::thread([] { SHOW(cuCtxSynchronize()); }).join();
}

void memory() {
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  unsigned type = 0;
  SHOW(cuMemAlloc(&out, 0));
  SHOW(cuMemAlloc(&out, 16));
  SHOW(cuMemGetAddressRange(&base, &bytes, out + 5));
  SHOW_VALUE(out - base + bytes);
  SHOW(cuMemGetAddressRange(&base, &bytes, 8));
  SHOW(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, out));
  SHOW_VALUE(type);
  SHOW(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, out + 4));
  SHOW_VALUE(base - out);
  SHOW(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, out));
  SHOW(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 8));
  SHOW(cuMemsetD32(out, 70000, 4));
  SHOW(cuMemsetD16(out + 4, 1, 2));
  SHOW(cuMemsetD2D8(out + 8, 4, 9, 1, 2));
  SHOW(cuMemsetD32(out + 2, 0, 1));
  SHOW(cuMemsetD32(out, 0, 5));
  show_output();
  SHOW(cuMemFree(0));
  SHOW(cuMemFree(out + 1));
}

void modules() {
  CUmodule module = nullptr;
  CUfunction fill = nullptr;
  CUfunction exact = nullptr;
  CUdeviceptr offset = 0;
  std::size_t bytes = 0;
  int value = 0;
  SHOW(cuModuleLoad(&module, "no such file"));
  SHOW(cuModuleLoadData(&module, ptx));
  SHOW(cuModuleGetFunction(&fill, module, "absent"));
  SHOW(cuModuleGetGlobal(&offset, &bytes, module, "absent"));
  SHOW(cuModuleGetFunction(&fill, module, "fill"));
  SHOW(cuModuleGetFunction(&exact, module, "exact"));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments.data(), nullptr));
  show_output();

  SHOW(cuModuleGetGlobal(&offset, &bytes, module, "offset"));
  SHOW(cuMemcpyHtoD(offset, &step, bytes));
  struct {
    unsigned step;
    CUdeviceptr out;
  } packed{50, out};
  bytes = sizeof packed;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                             &bytes, CU_LAUNCH_PARAM_END};
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, extra.data()));
  show_output();
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments.data(), extra.data()));
  SHOW(cuLaunchKernel(fill, 0, 1, 1, 4, 1, 1, 0, nullptr, arguments.data(), nullptr));
  SHOW(cuLaunchKernel(exact, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(exact, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));

  for (const auto attribute : {CU_FUNC_ATTRIBUTE_NUM_REGS, CU_FUNC_ATTRIBUTE_PTX_VERSION,
                               CU_FUNC_ATTRIBUTE_BINARY_VERSION}) {
    cuFuncGetAttribute(&value, attribute, fill);
    SHOW_VALUE(value);
  }
  SHOW(cuFuncSetAttribute(fill, CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
  int grid = 0;
  SHOW(cuOccupancyMaxPotentialBlockSize(&grid, &value, fill, nullptr, 20000, 300));
  SHOW_VALUE(grid * 10000 + value);
  SHOW(cuModuleUnload(module));
}

void libraries() {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  CUfunction function = nullptr;
  unsigned count = 0;
  SHOW(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cudaLibraryGetKernelCount(&count, library));
  SHOW_VALUE(count);
  SHOW(cudaLibraryGetKernel(&kernel, library, "absent"));
  SHOW(cudaLibraryGetKernel(&kernel, library, "fill"));
  SHOW(cudaLaunchKernel(kernel, 1, 4, arguments.data(), 0, nullptr));
  show_output();
  SHOW(cuKernelGetFunction(&function, kernel));
  const CUlaunchConfig config{1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, 0};
  SHOW(cuLaunchKernelEx(&config, function, arguments.data(), nullptr));
  show_output();
  SHOW(cudaLibraryUnload(library));
}

void entry_points() {
  void* address = nullptr;
  auto status = CU_GET_PROC_ADDRESS_SUCCESS;
  SHOW(cuGetProcAddress("cuAbsent", &address, 13000, 0, &status));
  SHOW_VALUE(status);
  SHOW(cuGetProcAddress("cuLaunchKernelEx", &address, 10000, 0, &status));
  SHOW_VALUE(status);
  SHOW(cuGetProcAddress("cuMemAlloc", &address, 99000, 0, &status));
  auto found = cudaDriverEntryPointSuccess;
  SHOW(cudaGetDriverEntryPointByVersion("cuAbsent", &address, 12000, 0, &found));
  SHOW_VALUE(found);
  SHOW(cudaGetDriverEntryPointByVersion("cuMemsetD32", &address, 12000,
                                        cudaEnablePerThreadDefaultStream, &found));
  SHOW(reinterpret_cast<PFN_cuMemsetD32_v3020>(address)(out, 42, 4));
  cudaDeviceSynchronize();
  show_output();
}

void compiled_at_run_time() {
  constexpr const char* source = R"(
    extern "C" __global__ void squares(unsigned step, unsigned* out) {
      out[threadIdx.x] = threadIdx.x * threadIdx.x * step;
    })";
  const char* target = "--gpu-architecture=sm_90a";
  nvrtcProgram program = nullptr;
  std::size_t bytes = 0;
  nvrtcCreateProgram(&program, source, "squares.cu", 0, nullptr, nullptr);
  SHOW(nvrtcCompileProgram(program, 1, &target));
  nvrtcGetCUBINSize(program, &bytes);
  std::vector<char> cubin(bytes);
  SHOW(nvrtcGetCUBIN(program, cubin.data()));
  nvrtcDestroyProgram(&program);

  CUmodule module = nullptr;
  CUfunction squares = nullptr;
  SHOW(cuModuleLoadData(&module, cubin.data()));
  SHOW(cuModuleGetFunction(&squares, module, "squares"));
  SHOW(cuLaunchKernel(squares, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments.data(), nullptr));
  show_output();
}

}  // namespace

int main() {
  before_a_context();
  contexts();
  memory();
  modules();
  libraries();
  entry_points();
  compiled_at_run_time();
  return finish();
}
