"""From the arguments of a Triton kernel to the parameters of its PTX."""

import ctypes
import operator
import struct
from collections.abc import Iterator
from typing import Any

from tilecheck._compilers import find_hook
from tilecheck._kernels import Kernel
from tilecheck._results import UnsupportedError
from tilecheck._tensor_maps import TensorMap
from tilecheck._views import is_tensor

Named = tuple[str, Any]

# Triton numbers three element types otherwise than cuTensorMapEncodeTiled does.
HOST_ELEMENT_TYPES = {8: 10, 9: 8, 10: 9}
TFLOAT32 = 11
L2_PROMOTION_128_BYTES = 2


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._types = {str(name): kind for name, kind in source.signature.items()}
        self._metadata = metadata

    def __call__(
        self,
        grid_x: int,
        grid_y: int,
        grid_z: int,
        stream: int,
        kernel: Kernel,
        packed_metadata: object,
        launch_metadata: object,
        enter_hook: Any,
        exit_hook: Any,
        *args: Any,
    ) -> None:
        metadata = self._metadata
        layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())
        named = [
            parameter
            for (name, kind), value in zip(self._types.items(), args, strict=True)
            for parameter in _parameters(name, kind, value, layouts)
        ]
        blocks = grid_x * grid_y * grid_z * metadata.num_ctas
        named += self._scratch(blocks, stream)[: len(kernel._parameters) - len(named)]
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if blocks > 0:
            kernel.launch(
                (grid_x * metadata.num_ctas, grid_y, grid_z),
                32 * metadata.num_warps,
                [value for _, value in named],
                names=[name for name, _ in named],
                shared_bytes=metadata.shared,
                cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
                cooperative=bool(metadata.launch_cooperative_grid),
                programmatic=bool(metadata.launch_pdl),
                stream=stream or 0,
            )
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _scratch(self, blocks: int, stream: int) -> list[Named]:
        metadata = self._metadata
        if getattr(metadata, "profile_scratch_size", 0) > 0:
            raise UnsupportedError("Triton's instrumented kernels are not supported")
        scratch = None
        if metadata.global_scratch_size > 0:
            allocate = find_hook("triton.runtime._allocation:_allocator")
            if not callable(allocate):  # later versions keep one for each context
                allocate = allocate.get()
            size = blocks * metadata.global_scratch_size
            scratch = allocate(size, metadata.global_scratch_align, stream)
        return [("Triton's scratch", _pointer("the scratch", scratch)), ("profile scratch", None)]


def _parameters(name: str, kind: Any, value: Any, layouts: Iterator[Any]) -> Iterator[Named]:
    if isinstance(kind, tuple):
        fields = getattr(value, "_fields", None)
        for index, (part_kind, part) in enumerate(zip(kind, value, strict=True)):
            part_name = f"{name}.{fields[index]}" if fields else f"{name}[{index}]"
            yield from _parameters(part_name, part_kind, part, layouts)
    elif kind.startswith("tensordesc"):
        yield name, _tensor_map(name, value, next(layouts))
        yield from ((f"{name}.shape[{axis}]", size) for axis, size in enumerate(value.shape))
        yield from ((f"{name}.strides[{axis}]", step) for axis, step in enumerate(value.strides))
    elif kind.startswith("*"):
        yield name, _pointer(name, value)
    elif kind != "constexpr":
        yield name, _scalar(name, kind, value)


def _pointer(name: str, value: Any) -> Any:
    if value is None or isinstance(value, int) or is_tensor(value):
        return value
    if is_tensor(base := getattr(value, "base", None)):  # triton.reinterpret's wrapper
        return base
    if hasattr(value, "data_ptr"):
        return value.data_ptr()
    raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")


def _scalar(name: str, kind: str, value: Any) -> bytes | int:
    if kind[0] in "iu":
        return operator.index(value) % (1 << max(int(kind[1:]), 8))
    if kind in ("fp32", "f32"):
        return bytes(ctypes.c_float(value))
    if kind == "bf16":  # Triton truncates
        return bytes(ctypes.c_float(value))[2:]
    if kind in ("fp16", "fp64"):
        return struct.pack("<e" if kind == "fp16" else "<d", value)
    raise UnsupportedError(f"{name} has Triton's type {kind}, which tilecheck does not know")


def _tensor_map(name: str, descriptor: Any, layout: Any) -> TensorMap:
    if layout["fp4_padded"] or layout.get("is_im2col"):
        raise UnsupportedError(f"{name} is a descriptor for im2col or padded FP4")
    rounds = getattr(descriptor, "round_f32_to_tf32", False)
    data_type = HOST_ELEMENT_TYPES.get(layout["elem_type"], layout["elem_type"])
    return TensorMap(
        _pointer(name, descriptor.base),
        data_type=TFLOAT32 if rounds else data_type,
        sizes=list(descriptor.shape)[::-1],
        strides=[step * layout["elem_size"] for step in list(descriptor.strides)[-2::-1]],
        box=layout["block_size"][::-1],
        swizzle=layout["swizzle"],
        l2_promotion=L2_PROMOTION_128_BYTES,
        oob_fill=int(getattr(descriptor, "padding", None) == "nan"),
    )
