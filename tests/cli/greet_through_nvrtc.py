"""Runs a cubin that the NVRTC of the first argument makes, finding its calls with dlsym."""

import sys
from ctypes import CDLL, byref, c_char_p, c_void_p, create_string_buffer

nvrtc, driver = CDLL(sys.argv[1]), CDLL("libcuda.so.1")
program, context, module, kernel, size = (c_void_p() for _ in range(5))
source = b'extern "C" __global__ void greet() { printf("thread %d\\n", threadIdx.x); }'
nvrtc.nvrtcCreateProgram(byref(program), source, b"greet.cu", 0, None, None)
nvrtc.nvrtcCompileProgram(program, 1, (c_char_p * 1)(b"-arch=sm_90a"))
nvrtc.nvrtcGetCUBINSize(program, byref(size))
nvrtc.nvrtcGetCUBIN(program, cubin := create_string_buffer(size.value))
driver.cuInit(0), driver.cuCtxCreate_v2(byref(context), 0, 0)
driver.cuModuleLoadData(byref(module), cubin)
driver.cuModuleGetFunction(byref(kernel), module, b"greet")
driver.cuLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, None, None, None)
sys.exit(driver.cuCtxSynchronize())
