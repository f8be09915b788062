"""A tensor of a case, inside a buffer whose other bytes are poison."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import torch
from torch import Tensor

from ._compare import Tolerance, bits_of

Role: TypeAlias = Literal["input", "in_out", "output", "workspace"]
NAN_BYTE = 0xFF


@dataclass(frozen=True)
class Placement:
    """In elements."""

    offset: int
    strides: tuple[int, ...]
    elements: int


def place(
    extents: Sequence[int], *, offset: int, step: int, padding: int, row_unit: int, reverse: bool
) -> Placement:
    """Every axis but the fastest is padded, and then starts at a multiple of `row_unit`."""
    strides = [0] * len(extents)
    stride = span = step
    for axis in range(len(extents)) if reverse else reversed(range(len(extents))):
        strides[axis] = stride
        span = stride * max(extents[axis], 1)
        stride = -(-span // row_unit) * row_unit + padding * row_unit if padding else span
    return Placement(offset, tuple(strides), offset + (span if math.prod(extents) else 0))


@dataclass(eq=False)
class Storage:
    name: str
    role: Role
    shape: tuple[int, ...]  # as it was given, so that the batch can be told by its type
    dtype: torch.dtype
    placement: Placement
    used: Tensor  # which elements the kernel may use
    tolerance: Tolerance | None
    read_budget: int | None = None
    write_budget: int | None = None
    is_gathered: bool = False

    def create(self, values: Tensor | None, poison: int, guard: int, device: str) -> Tensor:
        """`guard` bytes lie at each end, for a GPU. The simulator's bounds are exact."""
        self._guard = guard
        size = self.placement.elements * self.dtype.itemsize + 2 * guard
        self.before = torch.full((size,), poison, dtype=torch.uint8, device="cpu")
        if values is not None:
            elements = bits_of(self.view(self.before))
            elements.copy_(bits_of(values).where(self.used, elements))
        self._buffer = self.before.to(device, copy=True)
        self.tensor = self.view(self._buffer)
        return self.tensor

    def view(self, buffer: Tensor) -> Tensor:
        offset = self.placement.offset + self._guard // self.dtype.itemsize
        typed = buffer.view(self.dtype) if len(buffer) else buffer.new_empty(0, dtype=self.dtype)
        return typed.as_strided(self.shape, self.placement.strides, offset)

    def read_back(self) -> Tensor:
        """What the elements hold now. Fails if anything else has changed."""
        after = self._buffer.to("cpu", copy=True)
        result = self.view(after).clone()
        if self.role != "input":
            elements = bits_of(self.view(after))
            elements.copy_(bits_of(self.view(self.before)).where(self.used, elements))
        changed = (after != self.before).nonzero()
        if len(changed) != 0:
            offset = int(changed[0]) - self._guard - self.placement.offset * self.dtype.itemsize
            where = "the input" if self.role == "input" else "padding or unused elements of"
            raise AssertionError(
                f"{len(changed)} bytes of {where} {self.name} were written, "
                f"the first at offset {offset}"
            )
        return result
