"""One call of a compiled function: the world as its launcher sees it, in TVM's calling convention.

A launcher never reads device memory. So it is run to its end first, with names for addresses, and
then all its launches are made while the tensors are lent once.
"""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import islice
from numbers import Integral, Real
from typing import Any

import torch
import tvm_ffi

from tilecheck._compilers import find_hook
from tilecheck._streams import simulated_torch
from tilecheck._tensor_maps import TensorMap
from tilecheck._tilelang.interpreter import Interpreter, Node
from tilecheck._views import is_tensor

_dtype = find_hook("tilelang.language:dtype")
_host_mapped_parameters = find_hook("tilelang.engine.host_mapped:get_host_mapped_params")

# The fields of DLTensor and TVMFFIAny, as tvm_struct_get numbers them.
_ADDRESS, _DATA, _SHAPE, _STRIDES, _RANK, _TYPE_CODE, _TYPE_BITS, _TYPE_LANES = range(8)
_BYTE_OFFSET, _DEVICE_ID, _DEVICE_TYPE = range(8, 11)
_TYPE_INDEX, _VALUE, _INT64 = 13, 15, 17
_ANY_BYTES, _VALUE_OFFSET, _TENSOR_BYTES, _OBJECT_HEADER_BYTES = 16, 8, 48, 24
_ON_CPU, _ON_CUDA = 1, 2


class _TypeIndex(IntEnum):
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
class _Structs:
    """A pointer into an array of structs, whose fields are kept by their struct's offset."""

    fields: dict[tuple[int, int], Any] = field(default_factory=dict)
    offset: int = 0

    def __add__(self, offset: int) -> "_Structs":
        return replace(self, offset=self.offset + offset)

    def get(self, index: int, kind: int) -> Any:
        if kind == _ADDRESS:
            return self + index * _TENSOR_BYTES
        return self.fields[self._key(index, kind)]

    def set(self, index: int, kind: int, value: Any) -> None:
        self.fields[self._key(index, kind)] = value

    def _key(self, index: int, kind: int) -> tuple[int, int]:
        size = _TENSOR_BYTES if kind <= _DEVICE_TYPE else 8 if kind == _INT64 else _ANY_BYTES
        return self.offset + index * size, kind


@dataclass(frozen=True)
class PlannedLaunch:
    symbol: str
    values: Sequence[Any]
    """The kernel's arguments, and then those of its launch."""


class Launcher(Interpreter):
    def __init__(self, function: Node, outputs: Sequence[int], symbols: Sequence[str]) -> None:
        """`outputs` are the indices of the parameters that the launcher allocates."""
        super().__init__()
        self.tensors: dict[str, Any] = {}
        self.outputs: list[str] = []
        self.workspaces: list[str] = []
        self.launches: list[PlannedLaunch] = []
        self._symbols = symbols
        buffers = function.buffer_map
        names = [buffers[one].name if one in buffers else one.name for one in function.params]
        self._input_names = [name for index, name in enumerate(names) if index not in outputs]
        self._output_names = [names[index] for index in outputs]
        self._host_mapped = {names[index] for index in _host_mapped_parameters(function)}
        self._tensor_maps: dict[_Structs, TensorMap] = {}
        self._device = "cuda" if simulated_torch() else "cpu"

    def plan(self, program: Node, inputs: Sequence[Any]) -> None:
        if len(inputs) != len(self._input_names):
            raise ValueError(
                f"Kernel expected {len(self._input_names)} inputs, but {len(inputs)} are provided."
            )
        named = list(zip(self._input_names, inputs, strict=True))
        tensors = [
            value for name, value in named if is_tensor(value) and name not in self._host_mapped
        ]
        if tensors and not any(getattr(tensor, "is_cuda", False) for tensor in tensors):
            self._device = "cpu"
        values = [self._pack(name, value) for name, value in named]
        if self._output_names:  # one more tensor says where they are to be allocated
            anchor = _tensor_object({_DEVICE_TYPE: _ON_CUDA, _DEVICE_ID: 0})
            values.append((_TypeIndex.TENSOR, anchor))
        arguments = _Structs()
        for index, (type_index, value) in enumerate(values):
            arguments.set(index, _TYPE_INDEX, type_index)
            arguments.set(index, _VALUE, value)
        self.run(program, (0, arguments, len(values), _Structs()))

    def call(self, name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "tvm_struct_get", [structs, index, kind]:
                return structs.get(index, kind)
            case "tvm_struct_set", [structs, index, kind, value]:
                structs.set(index, kind, value)
            case "tvm_stack_alloca", _:
                return _Structs()
            case "handle_add_byte_offset", [pointer, offset]:
                return pointer + offset
            case "TVMFFIEnvTensorAlloc", [prototype, place]:
                (place + -_VALUE_OFFSET).set(0, _VALUE, self._allocate_output(prototype))
            case "__tvm_tensormap_create_tiled" | "__tvm_tensormap_create_im2col", [place, *rest]:
                self._tensor_maps[place] = _tensor_map(*rest, im2col=name.endswith("im2col"))
            case "tl.cuda.get_host_mapped_pointer", [pointer]:
                return pointer
            case _ if name in self._symbols:
                self.launches.append(PlannedLaunch(name, list(map(self._argument, arguments))))
            case _ if name not in _WITHOUT_EFFECT:
                return super().call(name, arguments)
        return 0

    def allocate_global(self, name: str, size: int) -> Pointer:
        pointer = self._keep(name, torch.empty(size, dtype=torch.uint8, device=self._device))
        self.workspaces.append(pointer.name)
        return pointer

    def _allocate_output(self, prototype: _Structs) -> _Structs:
        shape = [prototype.get(0, _SHAPE).get(i, _INT64) for i in range(prototype.get(0, _RANK))]
        type_fields = tuple(
            prototype.get(0, kind) for kind in (_TYPE_CODE, _TYPE_BITS, _TYPE_LANES)
        )
        dtype = _dtype(str(tvm_ffi.dtype.from_dlpack_data_type(type_fields))).as_torch()
        tensor = torch.empty(shape, dtype=dtype, device=self._device)
        pointer = self._keep(self._output_names[len(self.outputs)], tensor)
        self.outputs.append(pointer.name)
        return _describe(tensor, pointer, _ON_CUDA)

    def _keep(self, name: str, tensor: Any) -> Pointer:
        while name in self.tensors:
            name += "'"
        self.tensors[name] = tensor
        return Pointer(name)

    def _pack(self, name: str, value: Any) -> tuple[int, Any]:
        match value:
            case None:
                return _TypeIndex.NONE, 0
            case bool():
                return _TypeIndex.BOOL, value
            case Integral():
                return _TypeIndex.INT, int(value)
            case Real():
                return _TypeIndex.FLOAT, float(value)
            case ctypes.c_void_p():
                return _TypeIndex.POINTER, value.value or 0
            case _ if is_tensor(value):
                device = _ON_CPU if name in self._host_mapped else _ON_CUDA
                return _TypeIndex.TENSOR, _describe(value, self._keep(name, value), device)
        raise TypeError(f"{name} cannot be a {type(value).__name__}")

    def _argument(self, value: Any) -> Any:
        if not isinstance(value, _Structs):
            return value
        # Otherwise a tensor was given for a T.ptr.
        return self._tensor_maps.get(value) or value.get(0, _DATA)


_WITHOUT_EFFECT = (
    "__tvm_set_device",
    "tl.cuda.current_device",
    # These build the list of outputs, which Launcher has already.
    "tvm_ffi_call_with_result",
    "TVMFFIObjectDecRef",
    # A hint to L2, which changes no result.
    "__tvm_cuda_stream_set_access_policy_window",
    "__tvm_cuda_stream_reset_access_policy_window",
)


def _tensor_object(fields: Mapping[int, Any]) -> _Structs:
    return _Structs({(_OBJECT_HEADER_BYTES, kind): value for kind, value in fields.items()})


def _describe(tensor: Any, data: Pointer, device_type: int) -> _Structs:
    exported = tvm_ffi.from_dlpack(tensor.detach() if isinstance(tensor, torch.Tensor) else tensor)
    return _tensor_object(
        {
            _DATA: data,
            _SHAPE: list(exported.shape),
            _STRIDES: list(exported.strides),
            _RANK: len(exported.shape),
            _TYPE_CODE: exported.dtype.type_code,
            _TYPE_BITS: exported.dtype.bits,
            _TYPE_LANES: exported.dtype.lanes,
            _BYTE_OFFSET: 0,
            _DEVICE_ID: 0,
            _DEVICE_TYPE: device_type,
        }
    )


def _tensor_map(data_type: int, rank: int, data: Any, *rest: int, im2col: bool) -> TensorMap:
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
