"""Strategies for sizes and routing tables, and the values of inputs."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import torch
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

Repeats: TypeAlias = Literal["anywhere", "not_in_a_row", "never"]
seeds = st.integers(0, 999)


def size_range(min: int, max: int, multiple: int) -> range:
    if min < 0 or multiple < 1:
        raise InvalidArgument("a size needs a min from 0, and a multiple from 1")
    allowed = range(-(-min // multiple) * multiple, max + 1, multiple)
    if not allowed:
        raise InvalidArgument(f"no multiple of {multiple} lies from {min} to {max}")
    return allowed


def sizes(*, min: int = 0, max: int, tile: int = 32, multiple: int = 1) -> st.SearchStrategy[int]:
    """Half the time an edge: 0, 1, an end, or whole tiles less one, exact or plus one."""
    if tile < 1:
        raise InvalidArgument("a size needs a tile from 1")
    allowed = size_range(min, max, multiple)
    first, last = -(-allowed[0] // tile), allowed[-1] // tile
    whole = [count * tile for count in (first, first + 1, first + 2, (first + last) // 2, last)]
    near = (size + step for size in whole for step in (-multiple, 0, multiple))
    edges = sorted({size for size in (allowed[0], multiple, allowed[-1], *near) if size in allowed})
    # An edge shrinks into the first branch, where it can go on shrinking.
    return st.integers(0, len(allowed) - 1).map(allowed.__getitem__) | st.sampled_from(edges)


@dataclass(frozen=True, kw_only=True)
class Values:
    """Whole numbers; or uniform ones; or pairs that cancel, among signed zeros and subnormals."""

    low: float = -4
    high: float = 4
    non_finite: bool = False  # NaNs, infinities and the largest numbers too


def flavours(values: Values) -> st.SearchStrategy[str]:
    if not values.low <= values.high:
        raise InvalidArgument(f"no value lies from {values.low} to {values.high}")
    return st.sampled_from(["whole", "uniform", "cancelling"] + ["non-finite"] * values.non_finite)


def values_of(
    shape: Sequence[int], dtype: torch.dtype, values: Values, flavour: str, seed: int
) -> torch.Tensor:
    generator = torch.Generator("cpu").manual_seed(seed)
    count = math.prod(shape)

    def fractions() -> torch.Tensor:
        return torch.rand(count, generator=generator, dtype=torch.float64, device="cpu")

    if dtype == torch.bool:
        return (fractions() < 0.5).reshape(shape)
    limits = torch.finfo(dtype) if dtype.is_floating_point else torch.iinfo(dtype)
    low, high = max(values.low, limits.min), min(values.high, limits.max)
    result = torch.lerp(*torch.tensor([low, high], dtype=torch.float64, device="cpu"), fractions())
    if flavour == "whole" or isinstance(limits, torch.iinfo):
        return (result.round() + 0.0).clamp(low, high).to(dtype).reshape(shape)
    kind = (fractions() * 16).floor()
    if flavour != "uniform":
        result *= 0.5 ** (fractions() * 8).floor()
        result[1::2] = -result[: count - 1 : 2]
        subnormals = (fractions() * 2 - 1) * limits.smallest_normal
        result = result.where(kind != 1, subnormals * 0).where(kind != 2, subnormals)
    result = result.clamp(low, high)
    if flavour == "non-finite":
        extremes = result.new_tensor([math.nan, math.inf, -math.inf, limits.max, limits.min])
        result = result.where(kind != 0, extremes[(fractions() * 5).long()])
    return result.to(dtype).reshape(shape)


@st.composite
def routing_tables(
    draw: st.DrawFn,
    shape: Sequence[int],
    rows: int,
    *,
    sentinels: Sequence[int] = (-1,),
    repeats: Repeats = "anywhere",
    dtype: torch.dtype = torch.int32,
) -> torch.Tensor:
    """Row numbers, on the CPU: with no sentinels, some, whole rows of them, or nothing else."""
    if repeats not in get_args(Repeats):
        raise InvalidArgument(f"repeats is one of {get_args(Repeats)}, not {repeats!r}")
    limits = None if dtype.is_floating_point or dtype == torch.bool else torch.iinfo(dtype)
    if (
        limits is None
        or not 0 <= rows <= limits.max + 1
        or any(0 <= value < rows or not limits.min <= value <= limits.max for value in sentinels)
    ):
        raise InvalidArgument(
            f"a routing table needs an integer type that holds its {rows} rows, "
            "and sentinels that fit it and are no row"
        )
    pattern = draw(
        st.sampled_from(["none", "some", "whole rows", "all"] if sentinels else ["none"])
    )
    sentinel = draw(st.sampled_from(sentinels)) if sentinels else None
    is_crowded = draw(st.booleans())
    dice = random.Random(draw(seeds))

    count, width = math.prod(shape), math.prod(shape[1:])
    group = {"anywhere": 1, "not_in_a_row": width, "never": count}[repeats]
    # The first row and the last are where faults show.
    crowd = sorted({0, rows - 1, *dice.sample(range(rows), min(group, rows))}) if rows else []
    slots: list[int | None] = []
    while len(slots) < count:
        named = dice.sample(crowd if is_crowded else range(rows), min(group, rows))
        slots += named + [sentinel] * (group - len(named))
    for start in range(0, count, width or 1):
        is_skipped = pattern == "all" or (pattern == "whole rows" and dice.random() < 1 / 2)
        for slot in range(start, start + width):
            if is_skipped or (pattern == "some" and dice.random() < 1 / 3):
                slots[slot] = sentinel
    assume(None not in slots)
    return torch.tensor(slots, dtype=dtype, device="cpu").reshape(shape)
