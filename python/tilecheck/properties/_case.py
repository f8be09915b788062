"""What a description is given: it draws sizes and tensors, and says how to launch."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack, get_args

import hypothesis
import torch
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument
from torch import Tensor

from . import _contents
from ._compare import Tolerance
from ._contents import Repeats, Values
from ._storage import NAN_BYTE, Placement, Role, Storage, place

T = TypeVar("T")
Strides: TypeAlias = Literal["contiguous", "padded_rows", "any"]


class TensorOptions(TypedDict, total=False):
    strides: Strides
    alignment: int
    physical: Sequence[int]
    values: Values
    gathered_by: Tensor
    masked_by: Tensor
    tolerance: Tolerance
    read_budget: int
    write_budget: int


class Batch(int):
    """A size that marks the axis whose rows are independent."""


class Inapplicable(Exception):
    """The property has nothing to test in this case. The message says why."""


@dataclass(frozen=True, kw_only=True)
class Variation:
    """How one run of a case differs from the others."""

    poison: int = NAN_BYTE  # in padding, unused elements and outputs
    workspace: int = NAN_BYTE
    other_sentinel: bool = False
    plain_layout: bool = False
    for_reference: bool = False  # unused elements hold values too
    batch: range | None = None  # only these of its rows
    forced: tuple[str, Any] | None = None


@dataclass
class Draws:
    """What the runs of one case share."""

    data: st.DataObject
    values: dict[str, Any] = field(default_factory=dict)
    ends: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # of those that have an order

    def once(self, name: str, strategy: st.SearchStrategy[T]) -> T:
        if name not in self.values:
            self.values[name] = self.data.draw(strategy, label=name)
        value: T = self.values[name]
        return value


class Case:
    """A description runs several times for one case, so it must draw only from this."""

    def __init__(self, draws: Draws, variation: Variation, device: str, guard: int) -> None:
        #: Runs the kernel. Tensors that it returns are outputs too.
        self.launch: Callable[[], object] | None = None
        #: Returns what each output should hold, or writes it there.
        self.reference: Callable[[], object] | None = None
        #: Is given the outputs, on the CPU.
        self.verify: Callable[..., object] | None = None
        #: For outputs that have none of their own.
        self.tolerance = Tolerance()
        self.device = torch.device(device)
        self._draws = draws
        self._variation = variation
        self._guard = guard
        self._names: set[str] = set()
        self._tensors: list[Storage] = []
        self._tables: dict[int, tuple[Tensor, int]] = {}
        self._batch: tuple[int, int] | None = None  # its size as drawn, and its step
        self._has_layout_to_vary = False

    def draw(self, name: str, strategy: st.SearchStrategy[T]) -> T:
        self._claim(name)
        value = self._draws.once(name, strategy)
        forced = self._variation.forced
        return forced[1] if forced is not None and forced[0] == name else value

    def size(self, name: str, *, min: int = 0, max: int, tile: int = 32, multiple: int = 1) -> int:
        allowed = _contents.size_range(min, max, multiple)
        self._draws.ends[name] = allowed[0], allowed[-1]
        return self.draw(name, _contents.sizes(min=min, max=max, tile=tile, multiple=multiple))

    def batch(self, name: str, *, min: int = 0, max: int, tile: int = 32, multiple: int = 1) -> int:
        if self._batch is not None:
            raise InvalidArgument(f"a case has one batch, and {name} is a second")
        rows = self.size(name, min=min, max=max, tile=tile, multiple=multiple)
        self._batch = rows, multiple
        return Batch(rows if self._variation.batch is None else len(self._variation.batch))

    def number(self, name: str, min: int, max: int) -> int:
        self._draws.ends[name] = min, max
        return self.draw(name, st.integers(min, max))

    def flag(self, name: str) -> bool:
        return self.pick(name, (False, True))

    def pick(self, name: str, options: Sequence[T]) -> T:
        """Put the simplest option first."""
        if not options:
            raise InvalidArgument(f"the pick {name} has no options")
        self._draws.ends[name] = options[0], options[-1]
        return self.draw(name, st.sampled_from(options))

    def assume(self, condition: object) -> None:
        hypothesis.assume(condition)

    def input(
        self, name: str, dtype: torch.dtype, shape: Sequence[int], **options: Unpack[TensorOptions]
    ) -> Tensor:
        return self._add(name, "input", dtype, shape, options)

    def in_out(
        self, name: str, dtype: torch.dtype, shape: Sequence[int], **options: Unpack[TensorOptions]
    ) -> Tensor:
        return self._add(name, "in_out", dtype, shape, options)

    def output(
        self, name: str, dtype: torch.dtype, shape: Sequence[int], **options: Unpack[TensorOptions]
    ) -> Tensor:
        return self._add(name, "output", dtype, shape, options)

    def workspace(self, name: str, bytes: int) -> Tensor:
        return self._add(name, "workspace", torch.uint8, (bytes,), {})

    def routing(
        self,
        name: str,
        shape: Sequence[int],
        rows: int,
        *,
        sentinels: Sequence[int] = (-1,),
        repeats: Repeats = "anywhere",
        dtype: torch.dtype = torch.int32,
    ) -> Tensor:
        """An input of row numbers."""
        whole = self._whole(name, shape)
        tables = _contents.routing_tables(
            whole, rows, sentinels=sentinels, repeats=repeats, dtype=dtype
        )
        label = f"{name}, into {rows} rows, of {'x'.join(map(str, whole))}"
        if self._variation.batch and label not in self._draws.values:
            raise Inapplicable(f"the rows that {name} names depend on the batch")
        table = drawn = self._rows_of(self._draws.once(label, tables), shape)
        if self._variation.other_sentinel:
            for sentinel, other in zip(sentinels, (*sentinels[1:], *sentinels[:1]), strict=True):
                table = table.masked_fill(drawn == sentinel, other)
        tensor = self._add(name, "input", dtype, shape, {}, table)
        self._tables[id(tensor)] = table.long(), rows
        return tensor

    def _claim(self, name: str) -> None:
        if name in self._names:
            raise InvalidArgument(f"the description draws {name} twice")
        self._names.add(name)

    def _whole(self, name: str, shape: Sequence[int]) -> tuple[int, ...]:
        """The shape with all of the batch."""
        rows = self._batch[0] if self._batch and self._variation.batch != range(0) else 0
        whole = tuple(rows if isinstance(size, Batch) else size for size in shape)
        if self._variation.batch and self._draws.values.get(f"{name}.shape") != whole:
            raise Inapplicable(f"{name} depends on the batch, which is none of its axes")
        self._draws.values.setdefault(f"{name}.shape", whole)
        return whole

    def _rows_of(self, whole: Tensor, shape: Sequence[int]) -> Tensor:
        for axis, size in enumerate(shape):
            if isinstance(size, Batch) and self._variation.batch is not None:
                whole = whole.narrow(axis, self._variation.batch.start, size)
        return whole

    def _add(
        self,
        name: str,
        role: Role,
        dtype: torch.dtype,
        shape: Sequence[int],
        options: TensorOptions,
        values: Tensor | None = None,
    ) -> Tensor:
        self._claim(name)
        if unknown := options.keys() - TensorOptions.__optional_keys__:
            raise InvalidArgument(f"the tensor {name} has no option {', '.join(sorted(unknown))}")
        if dtype.is_complex or any(size < 0 for size in shape):
            raise InvalidArgument(f"the tensor {name} needs a real type, and no negative size")
        if values is None and role in ("input", "in_out"):
            wanted = options.get("values", Values())
            flavour = self._draws.once(f"{name}.values", _contents.flavours(wanted))
            seed = zlib.crc32(name.encode(), self._draws.once("contents.seed", _contents.seeds))
            whole = _contents.values_of(self._whole(name, shape), dtype, wanted, flavour, seed)
            values = self._rows_of(whole, shape)
        storage = Storage(
            name,
            role,
            tuple(shape),
            dtype,
            self._place(name, dtype, shape, options),
            self._used(name, shape, options),
            options.get("tolerance"),
            options.get("read_budget"),
            options.get("write_budget"),
            "gathered_by" in options,
        )
        self._tensors.append(storage)
        poison = self._variation.workspace if role == "workspace" else self._variation.poison
        return storage.create(values, poison, self._guard, str(self.device))

    def _place(
        self, name: str, dtype: torch.dtype, shape: Sequence[int], options: TensorOptions
    ) -> Placement:
        strides, alignment = options.get("strides", "contiguous"), options.get("alignment", 0)
        extents = options.get("physical", shape)
        if strides not in get_args(Strides) or alignment % dtype.itemsize != 0 or alignment < 0:
            raise InvalidArgument(
                f"the tensor {name} needs strides among {get_args(Strides)}, "
                "and an alignment of whole elements"
            )
        if len(extents) != len(shape) or any(map(int.__lt__, extents, shape)):
            raise InvalidArgument(f"the physical extents of {name} do not hold its shape")
        self._has_layout_to_vary |= strides != "contiguous" or alignment != 0

        def choice(what: str, is_open: bool, most: int) -> int:
            if not is_open or self._variation.plain_layout:
                return 0
            return self._draws.once(f"{name}.{what}", st.integers(0, most))

        unit = max(alignment // dtype.itemsize, 1)
        return place(
            extents,
            offset=choice("offset", alignment != 0, 1) * unit,
            step=choice("gaps", strides == "any", 2) + 1,
            padding=choice("padding", strides != "contiguous", 3),
            row_unit=unit,
            reverse=choice("reversed", strides == "any", 1) == 1,
        )

    def _used(self, name: str, shape: Sequence[int], options: TensorOptions) -> Tensor:
        used = torch.ones(tuple(shape), dtype=torch.bool, device="cpu")
        for option in ("gathered_by", "masked_by"):
            if option not in options or self._variation.for_reference:
                continue
            table, rows = self._tables.get(id(options.get(option)), (None, 0))
            if table is None or not shape:
                raise InvalidArgument(f"{option} of {name} needs a table from routing()")
            is_row = (table >= 0) & (table < rows)
            if option == "masked_by" and table.shape == used.shape:
                used &= is_row
            elif option == "gathered_by" and rows <= shape[0]:
                is_named = used.new_zeros(shape[0]).index_fill(0, table[is_row], True)
                used &= is_named.reshape(shape[0], *[1] * (len(shape) - 1))
            else:
                raise InvalidArgument(f"the shape of {name} does not fit its {option} table")
        return used
