"""One call of a compiled function: the world as its launcher sees it.

A launcher never reads device memory. So it is run to its end first, with names for addresses, and
then all its launches are made while the tensors are lent once.
"""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import torch
import tvm_ffi

from tilecheck._compilers import find_hook
from tilecheck._streams import simulated_torch
from tilecheck._tensor_maps import TensorMap
from tilecheck._tilelang.calling_convention import (
    OBJECT_HEADER_BYTES,
    ON_CPU,
    ON_CUDA,
    VALUE_OFFSET,
    Field,
    Pointer,
    Structs,
    TypeIndex,
    describe,
    tensor_map,
    tensor_object,
)
from tilecheck._tilelang.interpreter import Interpreter, Node, size_in_bytes
from tilecheck._views import is_tensor

_dtype = find_hook("tilelang.language:dtype")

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
        self._function = function
        self._output_indices = outputs
        self._symbols = symbols
        buffers = function.buffer_map
        names = [buffers[one].name if one in buffers else one.name for one in function.params]
        self._input_names = [name for index, name in enumerate(names) if index not in outputs]
        self._output_names = [names[index] for index in outputs]
        mapped = function.attrs.get("tl.host_mapped_params", ())
        self._host_mapped = {names[index] for index in map(int, mapped)}
        self._tensor_maps: dict[Structs, TensorMap] = {}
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
        if self._function.attrs.get("tilelang_callee_allocated_outputs"):
            # One more tensor says on which device.
            anchor = tensor_object({Field.DEVICE_TYPE: ON_CUDA, Field.DEVICE_ID: 0})
            values.append((TypeIndex.TENSOR, anchor))
        else:
            values = self._with_outputs(values)
        arguments = Structs()
        for index, (type_index, value) in enumerate(values):
            arguments.set(index, Field.TYPE_INDEX, type_index)
            arguments.set(index, Field.VALUE, value)
        self.run(program, (0, arguments, len(values), Structs()))

    def call(self, name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "tvm_struct_get", [structs, index, kind]:
                return structs.get(index, kind)
            case "tvm_struct_set", [structs, index, kind, value]:
                structs.set(index, kind, value)
            case "tvm_stack_alloca", _:
                return Structs()
            case "handle_add_byte_offset", [pointer, offset]:
                return pointer + offset
            case "TVMFFIEnvTensorAlloc", [prototype, place]:
                (place + -VALUE_OFFSET).set(0, Field.VALUE, self._output_like(prototype))
            case "__tvm_tensormap_create_tiled" | "__tvm_tensormap_create_im2col", [place, *rest]:
                self._tensor_maps[place] = tensor_map(*rest, im2col=name.endswith("im2col"))
            case "tl.cuda.get_host_mapped_pointer", [pointer]:
                return pointer
            case "__tvm_error_expect_eq", [kernel, tensor, what, expected, given]:
                raise RuntimeError(
                    f"kernel {kernel} input {tensor} {what} is {given}, not {expected}"
                )
            case _, [kernel, tensor, *details] if name.startswith("__tvm_error_"):
                what = [detail for detail in details if isinstance(detail, str)]
                words = " ".join([*what, *name.removeprefix("__tvm_error_").split("_")])
                raise RuntimeError(f"kernel {kernel} input {tensor} {words}")
            case _ if name in self._symbols:
                self.launches.append(PlannedLaunch(name, list(map(self._argument, arguments))))
            case _ if name not in _WITHOUT_EFFECT:
                return super().call(name, arguments)
        return 0

    def allocate_global(self, name: str, size: int) -> Pointer:
        pointer = self._keep(name, torch.empty(size, dtype=torch.uint8, device=self._device))
        self.workspaces.append(pointer.name)
        return pointer

    def _with_outputs(self, inputs: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
        """For the versions that allocate outputs before the launcher starts."""
        parameters, buffers = list(self._function.params), self._function.buffer_map
        given = [index for index in range(len(parameters)) if index not in self._output_indices]
        values = dict(zip(given, inputs, strict=True))
        known: list[tuple[Node, Any]] = []
        for index, (type_index, value) in values.items():
            if (buffer := buffers.get(parameters[index])) is None:
                known.append((parameters[index], value))
            elif type_index == TypeIndex.TENSOR:
                extents = (value + OBJECT_HEADER_BYTES).get(0, Field.SHAPE)
                known += zip(buffer.shape, extents, strict=False)
        for index in self._output_indices:
            buffer = buffers[parameters[index]]
            shape = [self.value_of(extent, known) for extent in buffer.shape]
            dtype = _dtype(buffer.dtype).as_torch()
            if shape:  # several elements may share a byte
                shape[-1] = size_in_bytes(shape[-1], buffer.dtype) // dtype.itemsize
            values[index] = TypeIndex.TENSOR, self._output(shape, dtype)
        return [values[index] for index in sorted(values)]

    def _output_like(self, prototype: Structs) -> Structs:
        extents, rank = prototype.get(0, Field.SHAPE), prototype.get(0, Field.RANK)
        shape = [extents.get(axis, Field.INT64) for axis in range(rank)]
        kinds = (Field.TYPE_CODE, Field.TYPE_BITS, Field.TYPE_LANES)
        type_fields = tuple(prototype.get(0, kind) for kind in kinds)
        dtype = _dtype(str(tvm_ffi.dtype.from_dlpack_data_type(type_fields))).as_torch()
        return self._output(shape, dtype)

    def _output(self, shape: Sequence[int], dtype: torch.dtype) -> Structs:
        tensor = torch.empty(shape, dtype=dtype, device=self._device)
        pointer = self._keep(self._output_names[len(self.outputs)], tensor)
        self.outputs.append(pointer.name)
        return describe(tensor, pointer, ON_CUDA)

    def _keep(self, name: str, tensor: Any) -> Pointer:
        while name in self.tensors:
            name += "'"
        self.tensors[name] = tensor
        return Pointer(name)

    def _pack(self, name: str, value: Any) -> tuple[int, Any]:
        match value:
            case None:
                return TypeIndex.NONE, 0
            case bool():
                return TypeIndex.BOOL, value
            case Integral():
                return TypeIndex.INT, int(value)
            case Real():
                return TypeIndex.FLOAT, float(value)
            case ctypes.c_void_p():
                return TypeIndex.POINTER, value.value or 0
            case _ if is_tensor(value):
                device = ON_CPU if name in self._host_mapped else ON_CUDA
                return TypeIndex.TENSOR, describe(value, self._keep(name, value), device)
        raise TypeError(f"{name} cannot be a {type(value).__name__}")

    def _argument(self, value: Any) -> Any:
        if not isinstance(value, Structs):
            return value
        # Otherwise a tensor was given for a T.ptr.
        return self._tensor_maps.get(value) or value.get(0, Field.DATA)
