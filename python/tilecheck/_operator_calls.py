"""From tensors to the arguments of our kernels' launchers."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from tilecheck import _operators
from tilecheck._lending import lend
from tilecheck._runs import device_call
from tilecheck._streams import current_stream
from tilecheck._views import view_of

Tensor = TypeVar("Tensor", bound=Any)
Argument = tuple[str, int, Sequence[int], Sequence[int]]

TYPE_NAMES = {
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float8_e4m3fn": "e4m3",
    "int32": "i32",
}


def empty(like: Tensor, shape: Sequence[int], dtype: str | None = None) -> Tensor:
    made: Tensor
    if hasattr(like, "new_empty"):
        made = like.new_empty(shape, dtype=dtype and getattr(sys.modules["torch"], dtype))
    else:
        made = importlib.import_module("numpy").empty(shape, dtype or like.dtype)
    return made


def _arguments(tensors: Mapping[str, Any], addresses: Mapping[str, int]) -> dict[str, Argument]:
    arguments: dict[str, Argument] = {}
    for name, tensor in tensors.items():
        view = view_of(name, tensor)
        dtype = str(tensor.dtype).removeprefix("torch.")
        strides = [stride // view.element_bytes for stride in view.strides]
        arguments[name] = TYPE_NAMES.get(dtype, dtype), addresses[name], view.shape, strides
    return arguments


def call(operator: str, given: Mapping[str, Any], **options: object) -> None:
    """Arguments that are None are left out."""
    tensors = {name: tensor for name, tensor in given.items() if tensor is not None}
    texts: dict[str, Argument] = {
        name: (str(value).lower(), 0, (), ())
        for name, value in options.items()
        if value is not None
    }
    with device_call():
        with lend(tensors) as addresses:
            needed = _operators.call(operator, texts | _arguments(tensors, addresses), False, 0)
        if needed > 0:
            tensors["workspace"] = empty(next(iter(tensors.values())), (needed,), "uint8")
        with lend(tensors) as addresses:
            arguments = texts | _arguments(tensors, addresses)
            _operators.call(operator, arguments, True, current_stream())
