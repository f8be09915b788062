"""How undefined values pass through an operator that the host computes.

An elementwise operator spreads them by a rule. Any other is tried on copies of its arguments, with
several values in the undefined elements: what then differs is undefined.
"""

import functools
from typing import Any

import torch
from torch import Tensor

from . import device
from .host_operator import Arguments, HostOperator, Outputs, leaves, mapped
from .operand import Operand

# For each of an operator's outputs in turn, its elements' states, or None if all are defined.
States = list[Tensor | None]

# Every byte of an element is one of these: zero, NaN or -1, and large numbers of both signs.
_FILLS = (0x00, 0xFF, 0x7B, 0xFB)
# Elementwise, but a defined argument can decide the result alone.
_MASKING = frozenset(
    ("where", "masked_fill", "mul", "bitwise_and", "bitwise_or", "logical_and", "logical_or")
)
_INDICES = frozenset(("index", "indices", "offsets", "offs", "sorter"))


def spread(operator: HostOperator, arguments: Arguments, seed: int | None) -> States | None:
    """The states that the outputs will have, or None if they will all be defined."""
    states: dict[Operand, Tensor] = {}
    for name, value in leaves(arguments):
        if not isinstance(value, Operand) or name in operator.unread or device.is_defined(value):
            continue
        found = device.read_states(operator.name, value)
        if use := _harmful_use(operator, name):
            device.report_use(operator.name, int(found.max()), use)
        else:
            states[value] = found
    if not states:
        return None
    if operator.family == "copy_":
        return list(states.values())
    if "pointwise" in operator.tags and operator.family.rstrip("_") not in _MASKING:
        worst = _computed(functools.reduce(torch.maximum, states.values()))
        return [worst] * len({*operator.written, *operator.returned})
    return _by_trial(operator, arguments, states, seed)


def _harmful_use(operator: HostOperator, argument: str) -> str | None:
    if argument in _INDICES:
        return "an index"
    if operator.returns_numbers or operator.family == "_assert_async":
        return "the result"
    is_only_moved = argument == "self" and operator.family in ("index", "masked_select")
    if "dynamic_output_shape" in operator.tags and not is_only_moved:
        return "the size of the result"
    return None


def _computed(states: Tensor) -> Tensor:
    raised = torch.maximum(states, states & device.ORIGIN_MASK | device.COMPUTED)
    return raised.where(states != 0, 0)


def _bytes_of(tensor: Tensor) -> Tensor:
    """A copy, with one more axis for the bytes of an element."""
    packed = torch.empty((*tensor.shape, 1), dtype=tensor.dtype, device="cpu")
    return packed.copy_(tensor.unsqueeze(-1)).view(torch.uint8)


def _fill_byte(fill: int, dtype: torch.dtype) -> int:
    return min(fill, 1) if dtype == torch.bool else fill


def _by_trial(
    operator: HostOperator, arguments: Arguments, states: dict[Operand, Tensor], seed: int | None
) -> States | None:
    views = device.HostViews(operator.name)

    def trial(chosen: dict[Operand, Tensor], fill: int) -> Outputs:
        def filled(operand: Operand) -> Tensor:
            view = views.of(operand)
            if operand not in chosen:
                return view.clone()
            data = _bytes_of(view)
            data.masked_fill_(chosen[operand].unsqueeze(-1) != 0, _fill_byte(fill, view.dtype))
            return data.view(view.dtype).squeeze(-1)

        return operator.compute(mapped(filled, Operand, arguments), seed)

    result: States | None = None
    # Apart, since the host may have a copy of what was never written, and not of what is tainted.
    for tainted in (False, True):
        chosen = {
            operand: found.where((found >= device.TAINTED) == tainted, 0)
            for operand, found in states.items()
        }
        state = max(int(found.max()) for found in chosen.values())
        if state == 0:
            continue
        try:
            trials = [[value for _, value in leaves(trial(chosen, fill))] for fill in _FILLS]
        except (RuntimeError, IndexError, ValueError):
            trial({}, 0)  # raises, if the call is wrong whatever the values are
            device.report_use(operator.name, state, "the success")
            return None
        found = [_differences(values, state) for values in zip(*trials, strict=True)]
        result = found if result is None else list(map(_worse, result, found))
    return result


def _differences(values: tuple[Any, ...], state: int) -> Tensor | None:
    """One output's states, from its value in each trial. What always equals the fill is a copy."""
    if not isinstance(values[0], Tensor):
        return None
    trials = [_bytes_of(value) for value in values]
    differs = functools.reduce(torch.logical_or, (data != trials[0] for data in trials[1:])).any(-1)
    if not differs.any():
        return None
    fills = (_fill_byte(fill, values[0].dtype) for fill in _FILLS)
    is_copy = functools.reduce(torch.logical_and, map(torch.eq, trials, fills)).all(-1)
    copied = differs.to(torch.int32) * state
    return copied.where(is_copy, _computed(copied))


def _worse(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    if first is None or second is None:
        return second if first is None else first
    return torch.maximum(first, second)
