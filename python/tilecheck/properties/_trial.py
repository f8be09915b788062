"""One case of one property: its runs, and how they are compared."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from hypothesis.errors import InvalidArgument
from torch import Tensor

import tilecheck
from tilecheck._torch import stand_ins

from ._case import Batch, Case, Draws, Inapplicable, Variation
from ._compare import Tolerance, require_close

Describe: TypeAlias = Callable[[Case], object]
_GUARD_BYTES = 1024
_MOST_ELEMENTS_SHOWN = 64


@dataclass(frozen=True)
class Property:
    """Make one with matches_reference() and its like."""

    name: str
    test: Callable[["Trial"], None] = dataclasses.field(repr=False)


@dataclass(frozen=True)
class Output:
    name: str
    values: Tensor  # on the CPU
    used: Tensor
    tolerance: Tolerance
    batch_axis: int | None


def require(condition: object, lack: str) -> None:
    if not condition:
        raise Inapplicable(lack)


def _tensors_in(value: object) -> list[Tensor]:
    items = value if isinstance(value, tuple | list) else (value,)
    return [item for item in items if isinstance(item, Tensor)]


class Trial:
    def __init__(
        self, describe: Describe, draws: Draws, same_bits: bool, sm_counts: Sequence[int]
    ) -> None:
        self.draws = draws
        self.same_bits = same_bits
        self.sm_counts = sm_counts
        self.has_launched = False
        self.has_simulated_cuda = stand_ins.serves_pytorch()
        self.is_simulated = self.has_simulated_cuda or not torch.cuda.is_available()
        self._describe = describe

    def case(self, **variation: Any) -> Case:
        device = "cuda" if self.has_simulated_cuda or not self.is_simulated else "cpu"
        guard = 0 if self.is_simulated else _GUARD_BYTES
        case = Case(self.draws, Variation(**variation), device, guard)
        self._describe(case)
        if case.launch is None:
            raise InvalidArgument("the description sets no `launch`")
        return case

    def run(self, case: Case, **settings: Any) -> list[Output]:
        """`settings` are those of tilecheck.simulate."""
        assert case.launch is not None
        with self._simulated(settings):
            returned = _tensors_in(case.launch())
            outputs = []
            for tensor in case._tensors:
                values = None if tensor.role == "workspace" else tensor.read_back()
                if values is not None and tensor.role != "input":
                    axes = (i for i, size in enumerate(tensor.shape) if isinstance(size, Batch))
                    tolerance = tensor.tolerance or case.tolerance
                    outputs.append(
                        Output(tensor.name, values, tensor.used, tolerance, next(axes, None))
                    )
            return outputs + list(_new_outputs(case, returned))

    @contextlib.contextmanager
    def _simulated(self, settings: dict[str, Any]) -> Iterator[None]:
        if not self.is_simulated:
            self.has_launched = True  # a GPU does not count them
            yield
            return
        with tilecheck.simulate(**settings) as run:
            yield
        self.has_launched |= bool(run.launches)

    def outputs_of(self, case: Case, **settings: Any) -> list[Output]:
        outputs = self.run(case, **settings)
        require(outputs, "it has no output")
        return outputs

    def compare_runs(
        self, varied: list[Output], first: list[Output], how: str, *, exactly: bool = True
    ) -> None:
        if len(varied) != len(first):
            raise AssertionError(f"{how}, there are {len(varied)} outputs and not {len(first)}")
        for output, twin in zip(varied, first, strict=True):
            tolerance = Tolerance() if exactly and self.same_bits else output.tolerance
            name = f"{how}, {output.name}"
            require_close(name, output.name, output.values, twin.values, output.used, tolerance)

    def compare_with_reference(self, outputs: list[Output], **variation: Any) -> None:
        plain = self.case(for_reference=True, plain_layout=True, poison=0, **variation)
        assert plain.reference is not None
        written = [own.tensor for own in plain._tensors if own.role in ("output", "in_out")]
        expected = _tensors_in(plain.reference()) or written
        if len(expected) != len(outputs):
            names = ", ".join(output.name for output in outputs)
            raise InvalidArgument(f"`reference` gives {len(expected)} tensors for: {names}")
        for output, tensor in zip(outputs, expected, strict=True):
            name = f"against the reference, {output.name}"
            values = tensor.detach().cpu()
            require_close(name, output.name, output.values, values, output.used, output.tolerance)

    def inputs(self) -> Iterator[str]:
        """The case's small inputs, in words."""
        for own in self.case(for_reference=True, plain_layout=True)._tensors:
            if own.role in ("input", "in_out") and own.used.numel() <= _MOST_ELEMENTS_SHOWN:
                yield f"{own.name}: {own.dtype}{list(own.shape)}: {own.view(own.before).tolist()}"


def _new_outputs(case: Case, returned: list[Tensor]) -> Iterator[Output]:
    declared = {own.tensor.untyped_storage()._cdata for own in case._tensors}
    new = [tensor for tensor in returned if tensor.untyped_storage()._cdata not in declared]
    for position, tensor in enumerate(new):
        values = tensor.detach().to("cpu", copy=True)
        name = "result" if len(new) == 1 else f"result_{position}"
        yield Output(name, values, torch.ones_like(values, dtype=torch.bool), case.tolerance, None)
