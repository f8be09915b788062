"""A CUDA tensor's place in device memory, which a captured graph can keep without the tensor."""

import ctypes
import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import torch


class RawOperand(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_uint64),
        ("element_bytes", ctypes.c_uint64),
        ("run_bytes", ctypes.c_uint64),
        ("rank", ctypes.c_size_t),
        ("counts", ctypes.POINTER(ctypes.c_uint64)),
        ("steps", ctypes.POINTER(ctypes.c_uint64)),
    )


class Runs(NamedTuple):
    """A layout as runs of adjacent elements, in the order of their addresses."""

    run_bytes: int
    counts: "ctypes.Array[ctypes.c_uint64]"
    steps: "ctypes.Array[ctypes.c_uint64]"
    # Of a tensor of this shape that holds the runs with no gaps, and how many elements it has.
    packed_strides: tuple[int, ...]
    elements: int


@functools.lru_cache(maxsize=4096)
def runs_of(shape: tuple[int, ...], strides: tuple[int, ...], element_bytes: int) -> Runs:
    axes = [axis for axis, size in enumerate(shape) if size > 1 and strides[axis] != 0]
    packed = [0] * len(shape)
    counts, steps = [1], [1]
    for axis in sorted(axes, key=strides.__getitem__):
        packed[axis] = math.prod(counts)
        if strides[axis] == counts[-1] * steps[-1]:
            counts[-1] *= shape[axis]
        else:
            counts.append(shape[axis])
            steps.append(strides[axis])
    array = ctypes.c_uint64 * (len(counts) - 1)
    return Runs(
        counts[0] * element_bytes,
        array(*counts[:0:-1]),
        array(*(step * element_bytes for step in steps[:0:-1])),
        tuple(packed),
        math.prod(counts),
    )


@dataclass(slots=True, eq=False)
class Operand:
    storage: int
    storage_bytes: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    is_conjugated: bool = False
    is_negated: bool = False

    @staticmethod
    def of(tensor: torch.Tensor) -> "Operand":
        storage = tensor.untyped_storage()
        return Operand(
            storage.data_ptr(),
            storage.nbytes(),
            int(tensor.storage_offset()),
            tuple(tensor.shape),
            tensor.stride(),
            tensor.dtype,
            tensor.is_conj(),
            tensor.is_neg(),
        )

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    @property
    def runs(self) -> Runs:
        return runs_of(self.shape, self.strides, self.dtype.itemsize)

    def raw(self) -> RawOperand:
        size, runs = self.dtype.itemsize, self.runs
        address = self.storage + self.offset * size
        return RawOperand(address, size, runs.run_bytes, len(runs.counts), runs.counts, runs.steps)

    def as_bytes(self) -> "Operand":
        """With one more axis, for the bytes of an element."""
        size = self.dtype.itemsize
        shape = (*self.shape, size)
        strides = (*(stride * size for stride in self.strides), 1)
        offset = self.offset * size
        return Operand(self.storage, self.storage_bytes, offset, shape, strides, torch.uint8)
