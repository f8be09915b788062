"""Descriptors for the Tensor Memory Accelerator."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from tilecheck import _native


@dataclass(frozen=True)
class TensorMap:
    """An argument for a `CUtensorMap` parameter, encoded once the tensor has its device address.

    The fields are the arguments of `cuTensorMapEncodeTiled`, with the values of its enumerations.
    So the innermost axis comes first, and has no entry in `strides`, which are in bytes. With
    corners they are those of `cuTensorMapEncodeIm2col`, and `box` is (channels, pixels).
    """

    tensor: Any
    _: KW_ONLY
    data_type: int
    sizes: Sequence[int]
    strides: Sequence[int]
    box: Sequence[int]
    element_strides: Sequence[int] | None = None
    interleave: int = 0
    swizzle: int = 0
    l2_promotion: int = 0
    oob_fill: int = 0
    lower_corner: Sequence[int] = ()
    upper_corner: Sequence[int] = ()


def encode(fields: TensorMap, address: int) -> bytes:
    return _native.encode_tensor_map(
        address,
        _native.TensorMapFields(
            fields.data_type,
            fields.sizes,
            fields.strides,
            fields.box,
            fields.element_strides or [1] * len(fields.sizes),
            fields.lower_corner,
            fields.upper_corner,
            fields.interleave,
            fields.swizzle,
            fields.l2_promotion,
            fields.oob_fill,
        ),
    )
