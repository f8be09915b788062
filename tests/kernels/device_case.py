"""A manifest's example in device memory, on a GPU or under `tilecheck run`."""

import ctypes
import math
import random
import struct

from kernels.benchmark.bindings import Library, View
from kernels.benchmark.manifest import ELEMENT_BYTES, Case, Tensor

STALE = 0xFF  # NaN in every floating-point type
COPY_DEFAULT = 4


def cuda(function: str, *arguments: object) -> None:
    # Looked up among all libraries, so that the simulator's runtime comes first.
    status = getattr(ctypes.CDLL(None), function)(*arguments)
    if status != 0:
        raise RuntimeError(f"{function} gave error {status}")


def seeded_bytes(name: str, tensor: Tensor) -> bytes:
    generator = random.Random(name)
    count, size = math.prod(tensor.shape), ELEMENT_BYTES[tensor.dtype]
    if tensor.output:
        return bytes([STALE]) * tensor.bytes
    if tensor.values == "permutation":
        return struct.pack(f"{count}i", *sorted(range(count), key=lambda _: generator.random()))
    # Each number's top byte keeps its sign, and gets an exponent near 1, or for weights near 1/16.
    least, choices = (0x34, 8) if tensor.dtype == "f16" else (0x3E, 2)
    least -= choices if tensor.values == "weights" else 0
    tops = bytes(byte & 0x80 | least + byte % choices for byte in range(256))
    data = bytearray(generator.randbytes(tensor.bytes))
    data[size - 1 :: size] = data[size - 1 :: size].translate(tops)
    return bytes(data)


def upload(data: bytes) -> int:
    address = ctypes.c_void_p()
    cuda("cudaMalloc", ctypes.byref(address), ctypes.c_size_t(len(data)))
    cuda("cudaMemcpy", address, data, ctypes.c_size_t(len(data)), COPY_DEFAULT)
    return address.value or 0


class DeviceCase:
    def __init__(self, case: Case, library: Library) -> None:
        self.case, self.library = case, library
        self.views = {
            name: View(upload(seeded_bytes(name, tensor)), tensor.dtype, tensor.shape)
            for name, tensor in case.tensors.items()
        }
        self.written = {name: t.bytes for name, t in case.tensors.items() if t.output}
        if needed := library.workspace_bytes(case.operator, self.views, case.options):
            self.views["workspace"] = View(upload(bytes([STALE]) * needed), "bytes", [needed])
            self.written["workspace"] = needed

    def launch(self, **replaced: View) -> None:
        self.library.launch(self.case.operator, self.views | replaced, self.case.options)

    def read(self, name: str) -> bytes:
        data = ctypes.create_string_buffer(self.written[name])
        address = ctypes.c_void_p(self.views[name].address)
        cuda("cudaMemcpy", data, address, ctypes.c_size_t(len(data)), COPY_DEFAULT)
        return data.raw
