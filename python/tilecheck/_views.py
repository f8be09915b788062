"""Where the elements of a tensor lie, whichever library made it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tilecheck import _native


@dataclass(frozen=True)
class View:
    address: int
    element_bytes: int
    shape: Sequence[int]
    strides: Sequence[int]
    """In bytes."""
    storage: range
    owner: Any
    """The storage lives as long as this."""
    read_only: bool = False
    on_host: bool = True

    @property
    def span(self) -> range:
        return _span(self.address, self.element_bytes, self.shape, self.strides)


def _span(address: int, element_bytes: int, shape: Sequence[int], strides: Sequence[int]) -> range:
    if 0 in shape:
        return range(address, address)
    steps = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    first = address + sum(step for step in steps if step < 0)
    return range(first, address + sum(step for step in steps if step > 0) + element_bytes)


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def view_of(name: str, tensor: Any) -> View:
    """DLPack does not tell of the storage behind a view, so PyTorch and NumPy are asked for it."""
    if (torch := sys.modules.get("torch")) and isinstance(tensor, torch.Tensor):
        return _of_torch(name, tensor)
    if (numpy := sys.modules.get("numpy")) and isinstance(tensor, numpy.ndarray):
        return _of_numpy(name, tensor)
    if not is_tensor(tensor):
        raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    address, size, shape, steps, read_only, on_host, owner = _native.import_array(tensor)
    strides = [step * size for step in steps]
    storage = _span(address, size, shape, strides)
    return View(address, size, shape, strides, storage, owner, read_only, on_host)


def _of_torch(name: str, tensor: Any) -> View:
    if not (tensor.is_cpu or tensor.is_cuda) or str(tensor.layout) != "torch.strided":
        raise TypeError(f"{name} must be a dense tensor on the CPU, not one on {tensor.device}")
    storage = tensor.untyped_storage()
    start = storage.data_ptr()
    size = tensor.element_size()
    view = View(
        address=start + tensor.storage_offset() * size if start != 0 else 0,
        element_bytes=size,
        shape=tuple(tensor.shape),
        strides=[stride * size for stride in tensor.stride()],
        storage=range(start, start + storage.nbytes()),
        owner=storage,
        on_host=tensor.is_cpu,
    )
    if view.span and view.span.stop > view.storage.stop:
        raise ValueError(f"{name} reaches past the end of its storage")
    return view


def _of_numpy(name: str, array: Any) -> View:
    if array.dtype.hasobject:
        raise TypeError(f"{name} holds Python objects")
    root = array
    while isinstance(root.base, sys.modules["numpy"].ndarray):
        root = root.base
    address, read_only = array.__array_interface__["data"]
    storage = _span(root.__array_interface__["data"][0], root.itemsize, root.shape, root.strides)
    return View(address, array.itemsize, array.shape, array.strides, storage, root, read_only)
