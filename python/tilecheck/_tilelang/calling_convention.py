"""The values that TVM's calling convention passes to a launcher, and that a launcher builds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import islice
from typing import Any

import torch
import tvm_ffi

from tilecheck._tensor_maps import TensorMap

ANY_BYTES, VALUE_OFFSET, TENSOR_BYTES, OBJECT_HEADER_BYTES = 16, 8, 48, 24
ON_CPU, ON_CUDA = 1, 2


class Field(IntEnum):
    """Of DLTensor, and then of TVMFFIAny, as tvm_struct_get numbers them."""

    ADDRESS = 0
    DATA = 1
    SHAPE = 2
    STRIDES = 3
    RANK = 4
    TYPE_CODE = 5
    TYPE_BITS = 6
    TYPE_LANES = 7
    BYTE_OFFSET = 8
    DEVICE_ID = 9
    DEVICE_TYPE = 10
    TYPE_INDEX = 13
    VALUE = 15
    INT64 = 17


class TypeIndex(IntEnum):
    NONE = 0
    INT = 1
    BOOL = 2
    FLOAT = 3
    POINTER = 4
    TENSOR = 70


@dataclass(frozen=True)
class Pointer:
    """Into the tensor of this name."""

    name: str
    offset: int = 0

    def __add__(self, offset: int) -> "Pointer":
        return replace(self, offset=self.offset + offset)


@dataclass(frozen=True, eq=False)
class Structs:
    """A pointer into an array of structs, whose fields are kept by their struct's offset."""

    fields: dict[tuple[int, int], Any] = field(default_factory=dict)
    offset: int = 0

    def __add__(self, offset: int) -> "Structs":
        return replace(self, offset=self.offset + offset)

    def get(self, index: int, kind: int) -> Any:
        if kind == Field.ADDRESS:
            return self + index * TENSOR_BYTES
        return self.fields[self._key(index, kind)]

    def set(self, index: int, kind: int, value: Any) -> None:
        self.fields[self._key(index, kind)] = value

    def _key(self, index: int, kind: int) -> tuple[int, int]:
        size = TENSOR_BYTES if kind <= Field.DEVICE_TYPE else ANY_BYTES
        size = 8 if kind == Field.INT64 else size
        return self.offset + index * size, kind


def tensor_object(fields: Mapping[int, Any]) -> Structs:
    return Structs({(OBJECT_HEADER_BYTES, kind): value for kind, value in fields.items()})


def describe(tensor: Any, data: Pointer, device_type: int) -> Structs:
    exported = tvm_ffi.from_dlpack(tensor.detach() if isinstance(tensor, torch.Tensor) else tensor)
    return tensor_object(
        {
            Field.DATA: data,
            Field.SHAPE: list(exported.shape),
            Field.STRIDES: list(exported.strides),
            Field.RANK: len(exported.shape),
            Field.TYPE_CODE: exported.dtype.type_code,
            Field.TYPE_BITS: exported.dtype.bits,
            Field.TYPE_LANES: exported.dtype.lanes,
            Field.BYTE_OFFSET: 0,
            Field.DEVICE_ID: 0,
            Field.DEVICE_TYPE: device_type,
        }
    )


def tensor_map(data_type: int, rank: int, data: Any, *rest: int, im2col: bool) -> TensorMap:
    numbers = iter(rest)

    def take(count: int) -> list[int]:
        return list(islice(numbers, count))

    sizes, strides = take(rank), take(rank)[1:]
    if im2col:
        steps, lower, upper, box = take(rank), take(rank - 2), take(rank - 2), take(2)[::-1]
    else:
        box, steps, lower, upper = take(rank), take(rank), [], []
    interleave, swizzle, l2_promotion, oob_fill = numbers
    return TensorMap(
        data,
        data_type=data_type,
        sizes=sizes,
        strides=strides,
        box=box,
        element_strides=steps,
        interleave=interleave,
        swizzle=swizzle,
        l2_promotion=l2_promotion,
        oob_fill=oob_fill,
        lower_corner=lower,
        upper_corner=upper,
    )
