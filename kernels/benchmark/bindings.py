"""The Python side of bindings.cpp."""

import ctypes
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kernels.benchmark.manifest import Options

Extents = ctypes.POINTER(ctypes.c_int64)


class NamedArgument(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("text", ctypes.c_char_p),
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", Extents),
        ("strides", Extents),
    )


@dataclass(frozen=True)
class View:
    """A tensor, or with the type "bytes" a workspace. It is contiguous unless it has strides."""

    address: int
    dtype: str
    shape: Sequence[int]
    strides: Sequence[int] | None = None

    def as_argument(self, name: str) -> NamedArgument:
        rank = len(self.shape)
        strides = self.strides or [math.prod(self.shape[axis + 1 :]) for axis in range(rank)]
        array = ctypes.c_int64 * rank
        return NamedArgument(
            name.encode(),
            self.dtype.encode(),
            self.address,
            rank,
            array(*self.shape),
            array(*strides),
        )


class Library:
    """Its calls use the default stream, and raise ValueError with the launcher's message."""

    def __init__(self, path: Path) -> None:
        self._call = ctypes.CDLL(str(path.resolve()), ctypes.RTLD_GLOBAL).call_operator
        self._call.restype = ctypes.c_int64

    def workspace_bytes(self, operator: str, views: Mapping[str, View], options: Options) -> int:
        return self._invoke(operator, views, options, launches=False)

    def launch(self, operator: str, views: Mapping[str, View], options: Options) -> None:
        self._invoke(operator, views, options, launches=True)

    def _invoke(
        self, operator: str, views: Mapping[str, View], options: Options, launches: bool
    ) -> int:
        arguments = [view.as_argument(name) for name, view in views.items()]
        arguments += [
            NamedArgument(k.encode(), str(v).lower().encode()) for k, v in options.items()
        ]
        error = ctypes.create_string_buffer(1024)
        needed: int = self._call(
            operator.encode(),
            (NamedArgument * len(arguments))(*arguments),
            ctypes.c_size_t(len(arguments)),
            ctypes.c_bool(launches),
            None,  # the default stream
            error,
            ctypes.c_size_t(len(error)),
        )
        if needed < 0:
            raise ValueError(error.value.decode(errors="replace"))
        return needed
