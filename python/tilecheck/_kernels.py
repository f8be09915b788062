"""Launching PTX or CUDA source with arrays."""

import ctypes
import operator
import os
import struct
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, SupportsIndex

from tilecheck import _native, _nvcc, _tensor_maps
from tilecheck._lending import lend
from tilecheck._runs import device_call
from tilecheck._tensor_maps import TensorMap
from tilecheck._views import is_tensor

Size = SupportsIndex | Sequence[SupportsIndex]


class Module:
    """Kernels that are loaded into the simulator."""

    def __init__(self, ptx: str | bytes, *, cubin: bytes = b"") -> None:
        """Takes PTX, or a fatbin that holds some.

        `cubin`, the same code compiled, saves running ptxas where the registers matter.
        """
        with device_call():
            self._native = _native.Module(ptx.encode() if isinstance(ptx, str) else ptx, cubin)
        self._source_folder: TemporaryDirectory[str] | None = None

    @classmethod
    def from_source(cls, source: str | os.PathLike[str], *, options: Sequence[str] = ()) -> Self:
        """Compiles CUDA C++, given as text or as a path, with nvcc and these further options."""
        if not isinstance(source, str):
            return cls(_nvcc.compile_to_fatbin(Path(source).resolve(strict=True), options))
        folder = TemporaryDirectory(prefix="tilecheck-")
        path = Path(folder.name, "source.cu")
        path.write_text(source)
        module = cls.from_source(path, options=options)
        module._source_folder = folder  # findings quote its lines
        return module

    def kernel(self, name: str) -> "Kernel":
        """By its symbol, or by its name in C++ with or without namespaces and parameters."""
        kernels = self._native.kernels()
        matches = [one for one in kernels if one.symbol == name] or [
            one for one in kernels if name in one.names or f" {name}(" in one.names[0]
        ]
        if len(matches) == 1:
            return Kernel(self, matches[0])
        problem = "several kernels are" if matches else "no kernel is"
        names = "; ".join(one.names[0] for one in matches or kernels) or "none"
        raise LookupError(f"{problem} named {name!r}; the module has: {names}")


class Kernel:
    """Made by `Module.kernel`."""

    def __init__(self, module: Module, info: _native.KernelInfo) -> None:
        self._module = module
        self._symbol = info.symbol
        self._parameters = info.parameters
        self._name = info.names[2]

    def launch(
        self,
        grid: Size,
        block: Size,
        args: Sequence[Any] = (),
        *,
        shared_bytes: int = 0,
        cluster: Size | None = None,
        cooperative: bool = False,
        programmatic: bool = False,
        names: Sequence[str | None] | None = None,
        stream: int = 0,
    ) -> None:
        """Outside a `simulate` block, it runs with every check and raises what they find.

        Args:
            args: Tensors, None for a null pointer, numbers, `TensorMap`s, or the parameter's own
                bytes: a NumPy scalar, a ctypes value or `bytes`.
            programmatic: The kernel may start before the stream's previous one ends.
            names: For the arguments, in findings and traces.
        """
        if len(args) != len(self._parameters):
            raise TypeError(
                f"{self._name} takes {len(self._parameters)} arguments, not {len(args)}"
            )
        options = _native.LaunchOptions(
            _triple("grid", grid),
            _triple("block", block),
            [0, 0, 0] if cluster is None else _triple("cluster", cluster),
            _count("shared_bytes", shared_bytes),
            cooperative,
            programmatic,
            stream,
        )
        named = _by_name(args, names or ())
        tensors = {name: value.tensor for name, value in named.items() if type(value) is TensorMap}
        tensors |= {name: value for name, value in named.items() if is_tensor(value)}
        with lend(tensors) as addresses:
            packed = bytearray()
            for (name, value), parameter in zip(named.items(), self._parameters, strict=True):
                packed += bytes(parameter.offset - len(packed))
                packed += _pack(name, value, addresses.get(name), parameter)
            self._module._native.launch(self._symbol, options, bytes(packed))


def _count(name: str, value: SupportsIndex) -> int:
    if not 0 <= (count := operator.index(value)) < 2**32:
        raise ValueError(f"{name} cannot be {count}")
    return count


def _triple(name: str, size: Size) -> list[int]:
    extents = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"{name} must have one to three extents, not {len(extents)}")
    return [_count(name, extent) for extent in extents] + [1] * (3 - len(extents))


def _by_name(args: Sequence[Any], names: Sequence[str | None]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for index, value in enumerate(args):
        name = (names[index] if index < len(names) else None) or f"argument {index + 1}"
        named[f"{name} (argument {index + 1})" if name in named else name] = value
    return named


def _pack(name: str, value: Any, address: int | None, parameter: _native.Parameter) -> bytes:
    size = parameter.bytes
    if isinstance(value, TensorMap):
        packed = _tensor_maps.encode(value, address or 0)
    elif address is not None or value is None:
        packed = struct.pack("<Q", address or 0)
    elif isinstance(value, int | float):
        return _pack_number(name, value, parameter)
    else:
        try:
            packed = bytes(memoryview(value))
        except TypeError:
            raise TypeError(f"{name} cannot be a {type(value).__name__}") from None
    if len(packed) != size:
        raise TypeError(f"{name} has {len(packed)} bytes, and its parameter has {size}")
    return packed


def _pack_number(name: str, value: float, parameter: _native.Parameter) -> bytes:
    size = parameter.bytes
    if isinstance(value, int) and parameter.kind != "float":
        if not -(2 ** (8 * size - 1)) <= value < 2 ** (8 * size):
            raise OverflowError(f"{name} is {value}, and its parameter has {8 * size} bits")
        return value.to_bytes(size, "little", signed=value < 0)
    if parameter.kind == "integer" or size not in (4, 8):
        raise TypeError(f"{name} is {value!r}, and its parameter is not a float or a double")
    return bytes(ctypes.c_float(value) if size == 4 else ctypes.c_double(value))
