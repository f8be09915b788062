"""Usage: load_module.py FILE [THREADS [EXPECTED...]]

A program of the driver API. Loads PTX or a cubin, runs one block of its kernel `run` on 64 zeroed
words, and prints them. Fails if a call does, or if they do not begin with the expected ones.
"""

import ctypes
import sys

WORDS = 64


def main(path: str, threads: str = "4", *expected: str) -> int:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(driver, name)(*arguments):
            sys.exit(f"{name} returned {status}")

    context, module, kernel, data = (ctypes.c_void_p() for _ in range(4))
    words = (ctypes.c_uint32 * WORDS)()
    size = ctypes.c_size_t(ctypes.sizeof(words))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoad", ctypes.byref(module), path.encode())
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"run")
    call("cuMemAlloc_v2", ctypes.byref(data), size)
    call("cuMemcpyHtoD_v2", data, words, size)
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(data))
    call("cuLaunchKernel", kernel, 1, 1, 1, int(threads), 1, 1, 0, None, arguments, None)
    call("cuMemcpyDtoH_v2", words, data, size)
    print(*words[: int(threads)])
    return 0 if words[: len(expected)] == [int(word) for word in expected] else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
