"""The program that test_undefined.py runs. Its argument names a scenario."""

import ctypes
import sys
from ctypes import POINTER, byref, c_float, c_int, c_size_t, c_void_p

cuda = ctypes.CDLL("libcuda.so.1")
runtime = ctypes.CDLL("libcudart.so.13")
BYTES = c_size_t(128)
ANY_DIRECTION = 4

# Each of 32 threads has a word at %in and one at %out.
KERNEL = """.version 8.0
.target sm_90
.address_size 64
.extern .func (.param .b64 address) malloc(.param .b64 bytes);
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
.global .b8 format[3] = {37, 100, 0};
.visible .entry %s(.param .u64 in, .param .u64 out) {
  .reg .pred %%p; .reg .b32 %%t, %%r<4>; .reg .b64 %%in, %%out, %%d;
  ld.param.u64 %%in, [in]; ld.param.u64 %%out, [out]; mov.u32 %%t, %%tid.x;
  mad.wide.u32 %%in, %%t, 4, %%in; mad.wide.u32 %%out, %%t, 4, %%out;
  %s
}"""
BODIES = {
    "increment": "ld.u32 %r0, [%in]; add.u32 %r0, %r0, 1; st.u32 [%out], %r0;",
    "decide": "ld.u32 %r0, [%in]; setp.ne.u32 %p, %r0, 0; @%p st.u32 [%out], %r0;",
    "allocate": "call (%d), malloc, (4); ld.u32 %r0, [%d]; not.b32 %r0, %r0; st.u32 [%out], %r0;",
    "print": "mov.u64 %d, format; call (%r0), vprintf, (%d, %in);",
    "multiply": """mov.u32 %r1, 0x3C003C00; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16
        {%r2, %r3}, {%r1, %r1}, {%r1}, {%r1, %r1}; st.u32 [%out], %r2;""",
}


def check(status):
    assert status == 0, status


def fresh(allocate=runtime.cudaMalloc):
    pointer = c_void_p()
    check(allocate(byref(pointer), BYTES, 1))
    return pointer


def launch(name, source, target, stream=None):
    module, function = c_void_p(), c_void_p()
    check(cuda.cuModuleLoadData(byref(module), (KERNEL % (name, BODIES[name])).encode()))
    check(cuda.cuModuleGetFunction(byref(function), module, name.encode()))
    arguments = (POINTER(c_void_p) * 2)(ctypes.pointer(source), ctypes.pointer(target))
    check(cuda.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, None))
    return target


def download(source):
    words = (c_int * 32)()
    check(runtime.cudaMemcpy(words, source, BYTES, ANY_DIRECTION))
    return words


def cleared(count):
    """A buffer whose first `count` bytes are written."""
    buffer = fresh()
    check(runtime.cudaMemset(buffer, 0, c_size_t(count)))
    return buffer


def half_tainted():
    return launch("increment", cleared(64), fresh())


def copied_on_the_device():
    copy = fresh()
    check(runtime.cudaMemcpy(copy, half_tainted(), BYTES, ANY_DIRECTION))
    download(copy)


def half_filled():
    copy = fresh()
    check(runtime.cudaMemcpy(copy, cleared(64), BYTES, ANY_DIRECTION))
    download(copy)


def overwritten():
    buffer = half_tainted()
    check(runtime.cudaMemcpy(buffer, (c_int * 32)(), BYTES, ANY_DIRECTION))
    download(buffer)


def defined_columns():
    """Eight bytes of each row of 64. The second row is tainted after those."""
    source = launch("increment", cleared(72), fresh())
    sizes = [c_size_t(n) for n in (8, 64, 8, 2)]
    check(runtime.cudaMemcpy2D((c_int * 4)(), sizes[0], source, *sizes[1:], ANY_DIRECTION))


def managed():
    source, target = fresh(runtime.cudaMallocManaged), fresh(runtime.cudaMallocManaged)
    launch("increment", source, target)
    launch("increment", cleared(120), target)
    check(runtime.cudaDeviceSynchronize())
    launch("decide", target, source)


def graph():
    source, target, pinned = cleared(124), fresh(), fresh(runtime.cudaHostAlloc)
    stream, captured, executable = c_void_p(), c_void_p(), c_void_p()
    check(runtime.cudaStreamCreate(byref(stream)))
    check(runtime.cudaStreamBeginCapture(stream, 2))
    launch("increment", source, target, stream)
    check(runtime.cudaMemcpyAsync(pinned, target, BYTES, ANY_DIRECTION, stream))
    check(runtime.cudaStreamEndCapture(stream, byref(captured)))
    check(runtime.cudaGraphInstantiate(byref(executable), captured, c_size_t(0)))
    check(runtime.cudaGraphLaunch(executable, stream))
    check(runtime.cudaStreamSynchronize(stream))


def library():
    """The last element of a 4 x 4 A is undefined. C is fresh, and beta is 0."""
    blas, handle, result = ctypes.CDLL("libcublas.so.13"), c_void_p(), fresh()
    check(blas.cublasCreate_v2(byref(handle)))
    alpha, beta = byref(c_float(1)), byref(c_float(0))
    a, b = cleared(60), cleared(64)
    check(blas.cublasSgemm_v2(handle, 0, 0, 4, 4, 4, alpha, a, 4, b, 4, beta, result, 4))
    download(result)


def heap():
    download(launch("allocate", fresh(), fresh()))


def printed():
    launch("print", cleared(124), fresh())


def product():
    print(hex(download(launch("multiply", fresh(), fresh()))[0]))


def steering_product():
    print(hex(download(launch("decide", launch("multiply", fresh(), fresh()), fresh()))[0]))


globals()[sys.argv[1]]()
